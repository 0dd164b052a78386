package shoot

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/Masterminds/semver/v3"
	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	jsonpatch "gopkg.in/evanphx/json-patch.v4"

	"github.com/trellis-broker/trellis/internal/label"
	"github.com/trellis-broker/trellis/internal/model"
)

// Update returns a copy of a live Shoot with the named fields set from config, and no other.
func Update(live *gardener.Shoot, instance *model.Instance, config model.Config, named []model.Field) (*gardener.Shoot, error) {
	updated := live.DeepCopy()
	if slices.Contains(named, model.FieldPlan) || slices.Contains(named, model.FieldTenant) {
		label.Garden(instance, config).Apply(updated)
	}
	return updated, apply(updated, instance.ApplyHold(config.Spec), func(field model.Field) bool { return slices.Contains(named, field) })
}

// MinorsBehind returns how many minor versions lie between one Kubernetes version and a later one.
func MinorsBehind(version, target string) int {
	from, fromErr := semver.NewVersion(version)
	to, toErr := semver.NewVersion(target)
	if fromErr != nil || toErr != nil || to.Minor() <= from.Minor() {
		return 0
	}
	return int(min(to.Minor()-from.Minor(), 100))
}

// Behind reports whether a Shoot has yet to be given the target version.
func Behind(shoot *gardener.Shoot, target string) bool {
	return newer(target, shoot.Spec.Kubernetes.Version)
}

// newer reports whether a is a later version than b, or b is none at all.
func newer(a, b string) bool {
	first, err := semver.NewVersion(a)
	if err != nil {
		return false
	}
	second, err := semver.NewVersion(b)
	return err != nil || first.GreaterThan(second)
}

// lists is the parts of a Shoot that a merge patch can only replace whole.
type lists struct {
	Spec struct {
		Extensions []json.RawMessage `json:"extensions,omitempty"`
		Provider   struct {
			Workers []json.RawMessage `json:"workers,omitempty"`
		} `json:"provider,omitzero"`
	} `json:"spec,omitzero"`
}

// Patch returns the merge patch that turns live into updated, and that fails if the Shoot has
// changed since it was read. Stored is live as the garden sent it: a newer Gardener has fields
// that our types lack, and those inside lists would otherwise be lost.
func Patch(stored []byte, live, updated *gardener.Shoot) ([]byte, error) {
	unversioned := live.DeepCopy()
	unversioned.ResourceVersion = "" // so that updated's becomes part of the difference
	patch, err := jsonpatch.CreateMergePatch(raw(unversioned).Raw, raw(updated).Raw)
	if err != nil {
		return nil, err
	}
	var whole, replaced lists
	if err := json.Unmarshal(stored, &whole); err != nil {
		return nil, fmt.Errorf("reading the Shoot: %w", err)
	}
	if err := json.Unmarshal(patch, &replaced); err != nil {
		return nil, err
	}
	err = keepUnknown(replaced.Spec.Extensions, whole.Spec.Extensions, live.Spec.Extensions, func(e gardener.Extension) string { return e.Type })
	if err != nil {
		return nil, err
	}
	err = keepUnknown(replaced.Spec.Provider.Workers, whole.Spec.Provider.Workers, live.Spec.Provider.Workers, func(w gardener.Worker) string { return w.Name })
	if err != nil {
		return nil, err
	}
	// Not a merge, which would drop the nulls that remove things.
	return jsonpatch.MergeMergePatches(patch, raw(replaced).Raw)
}

// keepUnknown rewrites each entry of a new list as its stored form with our difference applied.
func keepUnknown[T any](entries, stored []json.RawMessage, known []T, key func(T) string) error {
	for i, entry := range entries {
		var wanted T
		if err := json.Unmarshal(entry, &wanted); err != nil {
			return err
		}
		at := slices.IndexFunc(known, func(old T) bool { return key(old) == key(wanted) })
		if at < 0 {
			continue
		}
		difference, err := jsonpatch.CreateMergePatch(raw(known[at]).Raw, entry)
		if err != nil {
			return err
		}
		if entries[i], err = jsonpatch.MergePatch(stored[at], difference); err != nil {
			return err
		}
	}
	return nil
}
