package shoot

import (
	"encoding/json"
	"errors"
	"slices"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/trellis-broker/trellis/internal/label"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/overlay"
)

// patchesAnnotation holds the plan's patches as they were last written to the Shoot. Because it is written in
// the same call, the next update knows what to remove even if the operation that wrote it failed.
const patchesAnnotation = label.Prefix + "patches"

// documents decodes patches, and turns each that is for some pools into one for the whole Shoot.
func documents(patches []model.Patch) ([]overlay.Object, error) {
	decoded := make([]overlay.Object, len(patches))
	for i, patch := range patches {
		if err := utiljson.Unmarshal(patch.Patch, &decoded[i]); err != nil || decoded[i] == nil {
			return nil, errorf(InvalidSpec, "patch %d of the plan is not a JSON object", i)
		}
		if list, isList := extensionsPath.Get(decoded[i]).([]any); isList && len(list) == 0 {
			extensionsPath.Copy(decoded[i], nil) // it adds none, and must not replace the others
		}
		var workers []any
		for _, pool := range patch.Pools {
			worker := overlay.Clone(decoded[i]).(overlay.Object)
			worker["name"] = pool
			workers = append(workers, worker)
		}
		if workers != nil {
			decoded[i] = overlay.Object{"spec": overlay.Object{"provider": overlay.Object{"workers": workers}}}
		}
	}
	return decoded, nil
}

func leavesOf(patches []model.Patch) (overlay.Leaves, error) {
	decoded, err := documents(patches)
	return overlay.LeavesOf(decoded...), err
}

func toObject(shoot *gardener.Shoot) (overlay.Object, error) {
	return runtime.DefaultUnstructuredConverter.ToUnstructured(shoot)
}

func fromObject(object overlay.Object) (*gardener.Shoot, error) {
	shoot := &gardener.Shoot{}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object, shoot); err != nil {
		return nil, errorf(InvalidSpec, "the plan's patches do not give a Shoot: %v", err)
	}
	return shoot, nil
}

// patched returns a new Shoot with the patches applied. It does not change base.
func patched(base overlay.Object, patches []model.Patch) (*gardener.Shoot, error) {
	decoded, err := documents(patches)
	if err != nil {
		return nil, err
	}
	object := overlay.Clone(base).(overlay.Object)
	for _, patch := range decoded {
		overlay.Merge(object, patch)
	}
	shoot, err := fromObject(object)
	if err == nil {
		recordPatches(shoot, patches)
	}
	return shoot, err
}

func recordPatches(shoot *gardener.Shoot, patches []model.Patch) {
	record := ""
	if len(patches) > 0 {
		record = string(raw(patches).Raw)
	}
	setAnnotation(shoot, patchesAnnotation, record)
}

// recordedPatches returns nothing if someone has removed or garbled the record.
func recordedPatches(shoot *gardener.Shoot) (patches []model.Patch) {
	if json.Unmarshal([]byte(shoot.Annotations[patchesAnnotation]), &patches) != nil {
		return nil
	}
	if _, err := documents(patches); err != nil {
		return nil
	}
	return patches
}

// patchUpdate is an update of a Shoot that has had patches, or gets some.
type patchUpdate struct {
	// recorded is what the Shoot's annotation has, current what the instance has, and wanted what the update asks for.
	recorded, current, wanted overlay.Leaves
	// live is the Shoot as it is. A new request would give base without the patches, and target with them.
	live, base, target overlay.Object
	zones              []string
}

func newPatchUpdate(live *gardener.Shoot, instance *model.Instance, config model.Config) (*patchUpdate, error) {
	u := &patchUpdate{zones: instance.Spec.Zones}
	base, err := renderBase(instance, config)
	if err != nil {
		return nil, err
	}
	var errs [5]error
	u.recorded, errs[0] = leavesOf(recordedPatches(live))
	u.current, errs[1] = leavesOf(instance.Spec.Plan.Patches)
	u.wanted, errs[2] = leavesOf(config.Spec.Plan.Patches)
	u.live, errs[3] = toObject(live)
	u.base, errs[4] = toObject(base)
	if err := errors.Join(errs[:]...); err != nil {
		return nil, err
	}
	target, err := patched(u.base, config.Spec.Plan.Patches)
	if err != nil {
		return nil, err
	}
	u.target, err = toObject(target)
	return u, err
}

// run hides the patched values while render sets the other fields, since a patch wins over what that writes.
// It then puts them back. If writePatches is true, it also writes those that have changed.
func (u *patchUpdate) run(render func(*gardener.Shoot) error, writePatches bool) (*gardener.Shoot, error) {
	applied := append(u.recorded.Without(u.current), u.current...)
	object := overlay.Clone(u.live).(overlay.Object)
	for _, leaf := range applied {
		if !leaf.IsObject() && leaf.Path.Get(u.base) != nil && hasWorker(object, leaf.Path) {
			leaf.Path.Copy(object, u.base)
		}
	}
	shoot, err := fromObject(object)
	if err != nil {
		return nil, err
	}
	if err := render(shoot); err != nil {
		return nil, err
	}
	object, err = toObject(shoot)
	if err != nil {
		return nil, err
	}
	for _, leaf := range applied {
		if !leaf.IsObject() && hasWorker(object, leaf.Path) && hasWorker(u.live, leaf.Path) {
			leaf.Path.Copy(object, u.live)
		}
	}
	if writePatches {
		u.write(object)
	}
	return fromObject(object)
}

// hasWorker reports false if a path leads into a worker that the Shoot does not have.
func hasWorker(shoot overlay.Object, path overlay.Path) bool {
	depth := len(workersPath) + 1
	return !path.HasPrefix(workersPath) || len(path) < depth || path[:depth].Get(shoot) != nil
}

// write sets each value that the wanted patches have changed, and resets each that they no longer have.
// If they have changed none, the update is a repair, and sets each value that the Shoot has lost.
func (u *patchUpdate) write(object overlay.Object) {
	changed := u.current.Difference(u.wanted)
	if len(changed) == 0 {
		changed = slices.DeleteFunc(slices.Clone(u.wanted), func(leaf overlay.Leaf) bool {
			// Gardener may fill in what a patch has removed.
			return leaf.Value == nil || overlay.Contains(leaf.Path.Get(u.live), leaf.Path.Get(u.target))
		})
	}
	for _, leaf := range append(changed, u.recorded.Difference(u.wanted)...) {
		inUse, _ := leaf.Path.Get(object).(overlay.Object)
		if !createOnly(leaf.Path, u.zones) && (!leaf.IsObject() || len(inUse) == 0) {
			withImageVersion(leaf.Path).Copy(object, u.target)
		}
	}
	// Copy may have brought one of these along with its missing parent.
	for _, path := range createOnlyPaths {
		path.Copy(object, u.live)
	}
}

// withImageVersion widens the path of an image's name to the whole image, since the old version does not fit another.
func withImageVersion(path overlay.Path) overlay.Path {
	if n := len(path); n > 3 && slices.Equal(path[n-3:], pathOf("machine.image.name")) {
		return path[:n-1]
	}
	return path
}
