package catalog

import (
	"bytes"
	"cmp"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/trellis-broker/trellis/internal/schema"
	"github.com/trellis-broker/trellis/internal/smallfile"
)

// Builtin is the text of the catalog that is used when the operator names none.
//
//go:embed builtin.yaml
var Builtin string

var (
	notFinite    = regexp.MustCompile(`(?i)^[-+]?\.(inf|nan)$`)
	leadingZeros = regexp.MustCompile(`^0+(\d+)$`)
)

var fileSchema = sync.OnceValues(func() (*schema.Document, error) {
	return schema.Compile(schema.For(reflect.TypeFor[Catalog]()))
})

// Load reads and checks a catalog file, or the built-in catalog if path is empty.
func Load(path string) (*Catalog, error) {
	if path == "" {
		return Parse("the built-in catalog", []byte(Builtin))
	}
	text, err := smallfile.Read(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, text)
}

// Parse reads a catalog in YAML or JSON. Its error has a line, name:number: cause, for each problem.
func Parse(name string, text []byte) (*Catalog, error) {
	text = bytes.TrimPrefix(text, []byte("\ufeff"))
	root, encoded, err := toJSON(text)
	if err != nil {
		return nil, syntaxError(name, text, err)
	}
	document, err := fileSchema()
	if err != nil {
		return nil, err
	}
	var catalog Catalog
	problems := document.Check(encoded)
	if len(problems) == 0 {
		if err := json.Unmarshal(encoded, &catalog); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		problems = catalog.defaultAndValidate()
	}
	if len(problems) == 0 {
		return &catalog, nil
	}
	slices.SortStableFunc(problems, func(a, b schema.Problem) int {
		return cmp.Compare(lineOf(root, a.Path), lineOf(root, b.Path))
	})
	lines := make([]string, len(problems))
	for i, problem := range problems {
		lines[i] = fmt.Sprintf("%s:%d: %s", name, lineOf(root, problem.Path), problem)
	}
	if problems.Full() {
		lines = append(lines, fmt.Sprintf("%s: the check stops at %d problems; there may be more", name, len(problems)))
	}
	return nil, errors.New(strings.Join(lines, "\n"))
}

// toJSON returns a file's YAML tree, for line numbers, and its content as JSON with anchors resolved.
func toJSON(text []byte) (*yaml.Node, json.RawMessage, error) {
	var content any
	root, err := parseYAML(text)
	if err == nil {
		if err := checkTree(root); err != nil {
			return nil, nil, err
		}
	}
	if json.Valid(text) {
		// JSON has escapes that YAML lacks, so a YAML error does not count here.
		content, err = decodeJSON(text)
	} else if err == nil {
		err = root.Decode(&content)
	}
	if err != nil {
		return nil, nil, err
	}
	if top, ok := content.(map[string]any); ok {
		maps.DeleteFunc(top, func(key string, _ any) bool { return strings.HasPrefix(key, "x-") })
	}
	dropNulls(content, "")
	encoded, err := json.Marshal(content)
	return root, encoded, err
}

// dropNulls makes a key that is null count as left out. That does not hold inside a plan's patch, where null
// removes a value. Parent is the key that the value is under, or that its list is.
func dropNulls(value any, parent string) {
	switch value := value.(type) {
	case map[string]any:
		if parent == "shoot" {
			return
		}
		maps.DeleteFunc(value, func(_ string, inner any) bool { return inner == nil })
		for key, inner := range value {
			dropNulls(inner, key)
		}
	case []any:
		for _, entry := range value {
			dropNulls(entry, parent)
		}
	}
}

func decodeJSON(text []byte) (content any, err error) {
	limits := schema.Limits{Depth: maxFileDepth, Values: maxFileValues}
	if err := limits.Check(text); err != nil {
		return nil, err
	}
	err = json.Unmarshal(text, &content)
	return content, err
}

func parseYAML(text []byte) (*yaml.Node, error) {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	var root yaml.Node
	err := decoder.Decode(&root)
	if errors.Is(err, io.EOF) {
		return &root, errors.New("the file is empty; `trellis catalog default` prints one to start from")
	}
	if err != nil {
		return &root, err
	}
	for {
		var next yaml.Node
		err := decoder.Decode(&next)
		switch {
		case errors.Is(err, io.EOF):
			keepAsText(&root)
			return root.Content[0], nil
		case err != nil:
			return &root, err
		case next.Content[0].ShortTag() != "!!null":
			return &root, fmt.Errorf("line %d: a second document begins; a catalog is one", next.Line)
		}
	}
}

// keepAsText turns off YAML's surprising conversions. Keys, dates, .inf and .nan stay strings,
// and 0100 is one hundred, not an octal number.
func keepAsText(node *yaml.Node) {
	for i, child := range node.Content {
		isKey := node.Kind == yaml.MappingNode && i%2 == 0
		isText := isKey || child.ShortTag() == "!!timestamp" || notFinite.MatchString(child.Value)
		if isText && child.Kind == yaml.ScalarNode && child.ShortTag() != "!!merge" {
			child.Tag = "!!str"
		}
		if child.ShortTag() == "!!int" {
			child.Value = leadingZeros.ReplaceAllString(child.Value, "$1")
		}
		keepAsText(child)
	}
}

// lineOf returns the line of the value at path, or of its nearest parent that is in the file.
func lineOf(node *yaml.Node, path []string) int {
	line := max(node.Line, 1)
	for _, step := range path {
		key, value := child(node, step)
		if value == nil {
			break
		}
		line = key.Line
		node = value
	}
	return line
}

// child follows one key or index, through aliases and merges. For an index, key is the entry itself.
func child(node *yaml.Node, step string) (key, value *yaml.Node) {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	if node.Kind == yaml.SequenceNode {
		i, err := strconv.Atoi(step)
		if err == nil && i >= 0 && i < len(node.Content) {
			return node.Content[i], node.Content[i]
		}
		return nil, nil
	}
	var merged []*yaml.Node
	for i := 0; i+1 < len(node.Content); i += 2 {
		key, value := node.Content[i], node.Content[i+1]
		switch {
		case key.Value == step:
			return key, value
		case key.ShortTag() == "!!merge" && value.Kind == yaml.SequenceNode:
			merged = append(merged, value.Content...)
		case key.ShortTag() == "!!merge":
			merged = append(merged, value)
		}
	}
	for _, source := range merged {
		key, value := child(source, step)
		if value != nil {
			return key, value
		}
	}
	return nil, nil
}
