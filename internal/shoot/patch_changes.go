package shoot

import (
	"errors"
	"slices"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/overlay"
)

// patchDifference returns what one of two sequences of patches sets and the other does not.
func patchDifference(before, after []model.Patch) (overlay.Leaves, error) {
	if string(raw(before).Raw) == string(raw(after).Raw) {
		return nil, nil
	}
	old, oldErr := leavesOf(before)
	wanted, err := leavesOf(after)
	return old.Difference(wanted), errors.Join(oldErr, err)
}

// PatchChanges compares a spec's patches with others. It reports whether an update would write any value,
// and names the values that differ but that an existing cluster cannot change.
func PatchChanges(before model.Spec, patches []model.Patch) (writes bool, leftAlone []string, err error) {
	difference, err := patchDifference(before.Plan.Patches, patches)
	for _, leaf := range difference {
		switch {
		case createOnly(leaf.Path, before.Zones):
			leftAlone = append(leftAlone, leaf.Path.String())
		case !namesZone(leaf.Path, before.Zones):
			writes = true
		}
	}
	slices.Sort(leftAlone)
	return writes, slices.Compact(leftAlone), err
}

// KeepCreateOnly adds a patch to plan for each value that it would change and that a cluster cannot.
// So the spec goes on describing the Shoot as it is.
func KeepCreateOnly(before model.Spec, plan *model.PlanSpec) error {
	difference, err := patchDifference(before.Plan.Patches, plan.Patches)
	if err != nil {
		return err
	}
	rendered, err := Render(&model.Instance{}, model.Config{Spec: before})
	if err != nil {
		return err
	}
	current, err := toObject(rendered)
	kept := map[string]bool{}
	for _, leaf := range difference {
		if name := leaf.Path.String(); createOnly(leaf.Path, before.Zones) && !kept[name] {
			kept[name] = true
			patch := model.Patch{Patch: raw(leaf.Path.Nest(leaf.Path.Get(current))).Raw}
			plan.Kept, plan.Patches = append(slices.Clip(plan.Kept), patch), append(slices.Clip(plan.Patches), patch)
		}
	}
	return err
}
