package overlay

import (
	"maps"
	"reflect"
	"slices"
)

// Leaf is one value that a patch sets or removes: anything but an object with keys, or a list that merges.
type Leaf struct {
	Path  Path
	Value any
}

// Leaves is what a sequence of patches sets and removes, in the order in which it does so.
type Leaves []Leaf

// LeavesOf leaves out each value that a later patch replaces.
func LeavesOf(patches ...Object) (leaves Leaves) {
	for _, patch := range patches {
		var added Leaves
		for _, field := range slices.Sorted(maps.Keys(patch)) {
			added.add(Fields(field), patch[field])
		}
		leaves = append(slices.DeleteFunc(leaves, added.replace), added...)
	}
	return leaves
}

func (l *Leaves) add(path Path, value any) {
	path = slices.Clip(path)
	object, _ := value.(Object)
	list, _ := value.([]any)
	steps := entrySteps(list)
	if len(object) == 0 && len(steps) == 0 {
		*l = append(*l, Leaf{path, value})
	}
	for _, field := range slices.Sorted(maps.Keys(object)) {
		l.add(append(path, Step{Field: field}), object[field])
	}
	for i, step := range steps {
		l.add(append(path, step), list[i])
	}
}

// replace reports whether one of the leaves overwrites an earlier one.
func (l Leaves) replace(earlier Leaf) bool {
	return slices.ContainsFunc(l, func(later Leaf) bool { return !later.IsObject() && earlier.Path.HasPrefix(later.Path) })
}

// IsObject reports whether the leaf is an empty object, which only makes sure that there is one.
func (l Leaf) IsObject() bool {
	_, isObject := l.Value.(Object)
	return isObject
}

// Has reports whether one of the leaves has the same path and value.
func (l Leaves) Has(leaf Leaf) bool {
	return slices.ContainsFunc(l, func(other Leaf) bool {
		return slices.Equal(other.Path, leaf.Path) && reflect.DeepEqual(other.Value, leaf.Value)
	})
}

// Without returns the leaves that others does not have.
func (l Leaves) Without(others Leaves) Leaves {
	return slices.DeleteFunc(slices.Clone(l), others.Has)
}

// Difference returns the leaves that only one of the two has.
func (l Leaves) Difference(others Leaves) Leaves {
	return append(l.Without(others), others.Without(l)...)
}
