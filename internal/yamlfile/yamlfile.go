// Package yamlfile reads the files that operators write, in YAML or JSON, and reports each mistake with its line.
package yamlfile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/trellis-broker/trellis/internal/schema"
)

var (
	notFinite    = regexp.MustCompile(`(?i)^[-+]?\.(inf|nan)$`)
	leadingZeros = regexp.MustCompile(`^0+(\d+)$`)
)

// Format is a kind of file. The json tags of T give its keys.
type Format[T any] struct {
	// IfEmpty is the advice for a file that is empty.
	IfEmpty string
	// NullsUnder names a key under which null is a value. Anywhere else, a key that is null counts as left out.
	NullsUnder string

	compile    sync.Once
	document   *schema.Document
	compileErr error
}

// Parse decodes a file, and has validate check what its keys and types cannot.
// The error has a line, name:number: cause, for each problem.
func (f *Format[T]) Parse(name string, text []byte, validate func(*T) schema.Problems) (*T, error) {
	root, encoded, err := f.toJSON(text)
	if errors.Is(err, io.EOF) {
		err = errors.New("the file is empty; " + f.IfEmpty)
	}
	if err != nil {
		return nil, syntaxError(name, text, err)
	}
	f.compile.Do(func() { f.document, f.compileErr = schema.Compile(schema.For(reflect.TypeFor[T]())) })
	if f.compileErr != nil {
		return nil, f.compileErr
	}
	var content T
	problems := f.document.Check(encoded)
	if len(problems) == 0 {
		if err := json.Unmarshal(encoded, &content); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		problems = validate(&content)
	}
	if len(problems) > 0 {
		return nil, errorWithLines(name, root, problems)
	}
	return &content, nil
}

func errorWithLines(name string, root *yaml.Node, problems schema.Problems) error {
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
	return errors.New(strings.Join(lines, "\n"))
}

// toJSON returns a file's YAML tree, for line numbers, and its content as JSON with anchors resolved.
func (f *Format[T]) toJSON(text []byte) (*yaml.Node, json.RawMessage, error) {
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
	f.dropNulls(content)
	encoded, err := json.Marshal(content)
	return root, encoded, err
}

func (f *Format[T]) dropNulls(value any) {
	switch value := value.(type) {
	case map[string]any:
		maps.DeleteFunc(value, func(_ string, inner any) bool { return inner == nil })
		for key, inner := range value {
			if key != f.NullsUnder {
				f.dropNulls(inner)
			}
		}
	case []any:
		for _, entry := range value {
			f.dropNulls(entry)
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

// parseYAML returns io.EOF for a file without a document.
func parseYAML(text []byte) (*yaml.Node, error) {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	var root yaml.Node
	if err := decoder.Decode(&root); err != nil {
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
			return &root, fmt.Errorf("line %d: a second document begins; the file must have only one", next.Line)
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
