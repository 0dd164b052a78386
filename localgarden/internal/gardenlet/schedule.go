package gardenlet

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// schedule binds the Shoot to the first seed that Gardener's admission accepts. That is where
// taints, networks and zones are checked, so those rules are not repeated here.
func (g *Gardenlet) schedule(ctx context.Context, shoot *gardener.Shoot) error {
	var seeds gardener.SeedList
	if err := g.cached.List(ctx, &seeds); err != nil {
		return err
	}
	names, err := candidates(shoot, seeds.Items)
	if err != nil {
		return err
	}

	reason := "no visible seed matches the Shoot's seed selector"
	for _, name := range names {
		bound := shoot.DeepCopy()
		bound.Spec.SeedName = &name
		err := g.live.SubResource("binding").Update(ctx, bound)
		if !apierrors.IsForbidden(err) && !apierrors.IsInvalid(err) && !apierrors.IsBadRequest(err) {
			return err
		}
		reason = err.Error()
	}

	description := "Failed to schedule Shoot: " + reason
	return errors.Join(errors.New(description), g.patchStatus(ctx, shoot, func(shoot *gardener.Shoot) {
		setLastOperation(shoot, gardener.LastOperationTypeCreate, gardener.LastOperationStatePending, 0, description)
	}))
}

// candidates returns the seeds to try, in order. A hash of the Shoot's name picks the first, which spreads
// Shoots over the seeds without counting them.
func candidates(shoot *gardener.Shoot, seeds []gardener.Seed) ([]string, error) {
	selector := labels.Everything()
	if wanted := shoot.Spec.SeedSelector; wanted != nil {
		var err error
		if selector, err = metav1.LabelSelectorAsSelector(&wanted.LabelSelector); err != nil {
			return nil, fmt.Errorf("read the seed selector: %w", err)
		}
	}
	var names []string
	for _, seed := range seeds {
		settings := seed.Spec.Settings
		hidden := settings != nil && settings.Scheduling != nil && !settings.Scheduling.Visible
		if !hidden && selector.Matches(labels.Set(seed.Labels)) {
			names = append(names, seed.Name)
		}
	}
	if len(names) == 0 {
		return nil, nil
	}
	slices.Sort(names)
	first := int(crc32.ChecksumIEEE([]byte(shoot.Name))>>1) % len(names)
	return slices.Concat(names[first:], names[:first]), nil
}
