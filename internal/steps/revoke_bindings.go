package steps

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/trellis-broker/trellis/internal/engine"
	"github.com/trellis-broker/trellis/internal/model"
)

// parallelRevocations is how many of one cluster's bindings are revoked at once.
const parallelRevocations = 10

// BindingReader reads a runtime's bindings from the database.
type BindingReader interface {
	Bindings(ctx context.Context, runtimeID string) ([]*model.Binding, error)
}

// revokeBindings removes from the cluster the bindings that have expired, were unbound or were never
// finished, and then deletes their rows. It runs only in the background.
type revokeBindings struct{ Deps }

func (revokeBindings) Name() string { return "Revoke_Bindings" }

func (revokeBindings) Essential() {}

func (revokeBindings) CallsCluster(instance *model.Instance) bool {
	return instance.Status.Phase != model.PhaseDeleted
}

// Schedule goes on while the Shoot is being deleted, since its API server stays up if that gets stuck.
func (revokeBindings) Schedule(instance *model.Instance, now time.Time) engine.Schedule {
	switch {
	case instance.BindingsDueAt == nil:
		return engine.NotNeeded()
	case instance.Status.Phase == model.PhaseDeleted:
		return engine.At(now)
	case instance.Status.Phase == model.PhaseDeprovisioning || instance.ShootGone():
		return engine.Postponed()
	}
	return engine.At(*instance.BindingsDueAt)
}

func (s revokeBindings) Run(ctx context.Context, task *engine.Task) engine.Result {
	bindings, err := s.Bindings.Bindings(ctx, task.Instance.RuntimeID)
	if err != nil {
		s.Logger.Warn("a runtime's bindings could not be read", "runtime", task.Instance.RuntimeID, "error", err)
		return engine.Retry(model.ReasonDatabaseError, errors.New("the bindings could not be read from the database"))
	}
	// A deleted runtime's bindings went with its cluster.
	revoked, result := bindings, engine.Done()
	if task.Instance.Status.Phase != model.PhaseDeleted {
		revoked, result = s.revokeEnded(ctx, task, bindings)
	}
	return engine.Decide(func(_ context.Context, tx *engine.Tx, instance *model.Instance) (engine.Result, error) {
		return result, tx.DeleteBindings(instance, revoked)
	})
}

// revokeEnded tries all the bindings that have ended at once, so that one which fails or hangs does not hold up
// the others. Its result is that of the first failure.
func (s revokeBindings) revokeEnded(
	ctx context.Context, task *engine.Task, bindings []*model.Binding,
) (revoked []*model.Binding, result engine.Result) {
	ended := slices.DeleteFunc(bindings, func(binding *model.Binding) bool { return binding.EndsAt.After(task.Now) })
	failures := make([]error, len(ended))
	var calls errgroup.Group
	calls.SetLimit(parallelRevocations)
	// If the step's time runs out, a random order lets the next run reach others.
	for _, i := range rand.Perm(len(ended)) {
		calls.Go(func() error {
			failures[i] = s.Clusters.Revoke(ctx, task.Instance, ended[i])
			return nil
		})
	}
	_ = calls.Wait()

	result = engine.Done()
	for i, binding := range ended {
		if failures[i] == nil {
			revoked = append(revoked, binding)
		} else if result.IsDone() {
			result = clusterError(task, fmt.Sprintf("revoking binding %q", binding.ID), failures[i])
		}
	}
	return revoked, result
}
