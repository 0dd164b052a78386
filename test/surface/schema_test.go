package surface

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

// node is a part of a decoded JSON or YAML document of any shape.
type node struct{ value any }

func parse(t *testing.T, document []byte) node {
	t.Helper()
	var root node
	require.NoError(t, yaml.Unmarshal(document, &root.value), string(document))
	return root
}

// get follows keys down. The result is empty if one is absent.
func (n node) get(keys ...string) node {
	for _, key := range keys {
		object, _ := n.value.(map[string]any)
		n = node{object[key]}
	}
	return n
}

func (n node) text() string {
	text, _ := n.value.(string)
	return text
}

func (n node) entries() map[string]node {
	object, _ := n.value.(map[string]any)
	entries := map[string]node{}
	for key, value := range object {
		entries[key] = node{value}
	}
	return entries
}

func (n node) items() []node {
	list, _ := n.value.([]any)
	var items []node
	for _, value := range list {
		items = append(items, node{value})
	}
	return items
}

// resolve returns what a $ref points to in the root document, or the node itself if it has none.
func (n node) resolve(root node) node {
	ref := n.get("$ref").text()
	if ref == "" {
		return n
	}
	return root.get(strings.Split(ref, "/")[1:]...).resolve(root)
}

// valuePaths returns the path of every field of a document, such as .items[].name, after a prefix.
func valuePaths(prefix string, document node) []string {
	var paths []string
	for key, value := range document.entries() {
		paths = append(paths, prefix+"."+key)
		paths = append(paths, valuePaths(prefix+"."+key, value)...)
	}
	for _, item := range document.items() {
		paths = append(paths, valuePaths(prefix+"[]", item)...)
	}
	return paths
}

// schemaPaths is valuePaths for the fields that a JSON schema describes. The names of schemas are not
// part of a path, so they are free to change. Enclosing lists the references being followed, to end cycles.
func schemaPaths(prefix string, schema, root node, enclosing ...string) []string {
	ref := schema.get("$ref").text()
	if schema.value == nil || slices.Contains(enclosing, ref) {
		return nil
	}
	if ref != "" {
		enclosing = slices.Concat(enclosing, []string{ref})
		schema = schema.resolve(root)
	}
	var paths []string
	for key, property := range schema.get("properties").entries() {
		paths = append(paths, prefix+"."+key)
		paths = append(paths, schemaPaths(prefix+"."+key, property, root, enclosing...)...)
	}
	for _, keyword := range []string{"allOf", "anyOf", "oneOf"} {
		for _, part := range schema.get(keyword).items() {
			paths = append(paths, schemaPaths(prefix, part, root, enclosing...)...)
		}
	}
	paths = append(paths, schemaPaths(prefix+"[]", schema.get("items"), root, enclosing...)...)
	return append(paths, schemaPaths(prefix+".*", schema.get("additionalProperties"), root, enclosing...)...)
}

func TestSchemaPathsFollowReferencesListsAndMaps(t *testing.T) {
	t.Parallel()
	schema := parse(t, []byte(`
properties:
  pools: {items: {$ref: '#/definitions/pool'}}
  byName: {additionalProperties: {allOf: [{properties: {count: {}}}]}}
definitions:
  pool: {properties: {name: {}, parent: {$ref: '#/definitions/pool'}}}
`))
	assert.ElementsMatch(t, []string{".pools", ".pools[].name", ".pools[].parent", ".byName", ".byName.*.count"},
		schemaPaths("", schema, schema))
}
