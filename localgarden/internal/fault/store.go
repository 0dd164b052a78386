package fault

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// Namespace holds the faults. The broker has no access to it.
	Namespace = constants.GardenNamespace

	label   = "localgarden/fault"
	dataKey = "fault.json"
)

// Store keeps faults in a garden.
type Store struct{ Garden client.Client }

// Add stores a valid fault, and returns its ID.
func (s Store) Add(ctx context.Context, f Fault) (string, error) {
	f.Added = time.Now()
	data, err := json.Marshal(f)
	if err != nil {
		return "", err
	}
	object := &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: Namespace, GenerateName: "fault-", Labels: map[string]string{label: "true"}},
		Data:       map[string]string{dataKey: string(data)},
	}
	err = s.Garden.Create(ctx, object)
	return object.Name, err
}

// List returns the faults, oldest first.
func (s Store) List(ctx context.Context) ([]Fault, error) {
	objects, err := s.objects(ctx)
	if err != nil {
		return nil, err
	}
	faults := make([]Fault, len(objects))
	for i, object := range objects {
		faults[i].ID = object.Name
		if err := json.Unmarshal([]byte(object.Data[dataKey]), &faults[i]); err != nil {
			return nil, fmt.Errorf("%s is damaged; clear it: %w", object.Name, err)
		}
	}
	slices.SortFunc(faults, func(a, b Fault) int { return a.Added.Compare(b.Added) })
	return faults, nil
}

// Clear removes the given faults, or all faults if no ID is given. If an ID is unknown, it removes nothing.
func (s Store) Clear(ctx context.Context, ids ...string) error {
	objects, err := s.objects(ctx)
	if err != nil {
		return err
	}
	for _, id := range ids {
		if !slices.ContainsFunc(objects, func(object corev1.ConfigMap) bool { return object.Name == id }) {
			return fmt.Errorf("there is no fault %q; see localgarden fault list", id)
		}
	}
	for _, object := range objects {
		if len(ids) == 0 || slices.Contains(ids, object.Name) {
			if err := s.Garden.Delete(ctx, &object); client.IgnoreNotFound(err) != nil {
				return err
			}
		}
	}
	return nil
}

func (s Store) objects(ctx context.Context) ([]corev1.ConfigMap, error) {
	var list corev1.ConfigMapList
	err := s.Garden.List(ctx, &list, client.InNamespace(Namespace), client.HasLabels{label})
	return list.Items, err
}

// save writes a fault's new counts, unless it has been cleared.
func (s Store) save(ctx context.Context, f Fault) error {
	data, err := json.Marshal(f)
	if err != nil {
		return err
	}
	object := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: Namespace, Name: f.ID}}
	patch := client.MergeFrom(object.DeepCopy())
	object.Data = map[string]string{dataKey: string(data)}
	return client.IgnoreNotFound(s.Garden.Patch(ctx, object, patch))
}
