package shoot

import (
	"encoding/json"
	"fmt"
	"slices"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	jsonpatch "gopkg.in/evanphx/json-patch.v4"
)

// atomicLists is the parts of a Shoot that a merge patch can only replace whole.
type atomicLists struct {
	Spec struct {
		Extensions []json.RawMessage `json:"extensions,omitempty"`
		Provider   struct {
			Workers []json.RawMessage `json:"workers,omitempty"`
		} `json:"provider,omitzero"`
	} `json:"spec,omitzero"`
}

// Patch returns the merge patch that turns live into updated. The patch fails if the Shoot has changed
// since it was read. Stored is the JSON that live was decoded from. A newer Gardener has fields that
// our Go types lack, and without stored, those inside lists would be lost.
func Patch(stored []byte, live, updated *gardener.Shoot) ([]byte, error) {
	unversioned := live.DeepCopy()
	unversioned.ResourceVersion = "" // so that the patch carries the resource version of updated
	patch, err := jsonpatch.CreateMergePatch(raw(unversioned).Raw, raw(updated).Raw)
	if err != nil {
		return nil, err
	}
	var whole, replaced atomicLists
	if err := json.Unmarshal(stored, &whole); err != nil {
		return nil, fmt.Errorf("reading the Shoot: %w", err)
	}
	if err := json.Unmarshal(patch, &replaced); err != nil {
		return nil, err
	}
	extensionType := func(e gardener.Extension) string { return e.Type }
	err = keepUnknown(replaced.Spec.Extensions, whole.Spec.Extensions, live.Spec.Extensions, extensionType)
	if err != nil {
		return nil, err
	}
	workerName := func(w gardener.Worker) string { return w.Name }
	err = keepUnknown(replaced.Spec.Provider.Workers, whole.Spec.Provider.Workers, live.Spec.Provider.Workers, workerName)
	if err != nil {
		return nil, err
	}
	// MergePatch would drop the nulls with which the patch removes keys.
	return jsonpatch.MergeMergePatches(patch, raw(replaced).Raw)
}

// keepUnknown restores unknown fields to the entries of a new list. It replaces each entry by its stored
// JSON, with the difference between the decoded and the new entry applied.
func keepUnknown[T any](entries, stored []json.RawMessage, known []T, key func(T) string) error {
	for i, entry := range entries {
		var wanted T
		if err := json.Unmarshal(entry, &wanted); err != nil {
			return err
		}
		j := slices.IndexFunc(known, func(old T) bool { return key(old) == key(wanted) })
		if j < 0 {
			continue
		}
		difference, err := jsonpatch.CreateMergePatch(raw(known[j]).Raw, entry)
		if err != nil {
			return err
		}
		entries[i], err = jsonpatch.MergePatch(stored[j], difference)
		if err != nil {
			return err
		}
	}
	return nil
}
