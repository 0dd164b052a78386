package yamlfile

import (
	"strconv"

	"go.yaml.in/yaml/v3"
)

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
