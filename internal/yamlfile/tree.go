package yamlfile

import (
	"fmt"

	"go.yaml.in/yaml/v3"

	"github.com/trellis-broker/trellis/internal/schema"
)

// The limits on a file. Depth, values and text are counted with every alias expanded.
const (
	maxFileDepth  = 100
	maxFileValues = 200_000
	maxFileText   = 4 << 20
	maxFileKeys   = 500
	maxFileItems  = 5000
)

// checkTree refuses a file that would be costly to decode, or that has a key twice in one mapping.
// Its error begins with the line, as the YAML parser's do.
func checkTree(root *yaml.Node) error { return new(treeSize).add(root, 0) }

// treeSize is how much of a file has been walked.
type treeSize struct{ values, text int }

func (s *treeSize) add(node *yaml.Node, depth int) error {
	s.values++
	s.text += len(node.Value)
	switch {
	case depth > maxFileDepth:
		return fmt.Errorf("line %d: is nested deeper than %d levels, or an anchor contains its own alias",
			node.Line, maxFileDepth)
	case s.values > maxFileValues || s.text > maxFileText:
		return fmt.Errorf("line %d: with its aliases expanded, the file is beyond the limit of %d keys and values, "+
			"or of %d MiB", node.Line, maxFileValues, maxFileText>>20)
	case node.Kind == yaml.AliasNode:
		return s.add(node.Alias, depth)
	case node.Kind == yaml.SequenceNode && len(node.Content) > maxFileItems:
		return fmt.Errorf("line %d: the list has %d entries; the limit is %d", node.Line, len(node.Content), maxFileItems)
	case node.Kind == yaml.MappingNode:
		if err := checkKeys(node); err != nil {
			return err
		}
	}
	for _, inner := range node.Content {
		if err := s.add(inner, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// checkKeys stops at the first repeated key. The YAML decoder would report every pair of them.
func checkKeys(mapping *yaml.Node) error {
	if keys := len(mapping.Content) / 2; keys > maxFileKeys {
		return fmt.Errorf("line %d: the mapping has %d keys; the limit is %d", mapping.Line, keys, maxFileKeys)
	}
	lines := map[string]int{}
	for i := 0; i < len(mapping.Content); i += 2 {
		key := mapping.Content[i]
		if first, repeated := lines[key.Value]; repeated {
			return fmt.Errorf("line %d: mapping key %s already defined at line %d", key.Line, schema.Quote(key.Value), first)
		}
		lines[key.Value] = key.Line
	}
	return nil
}
