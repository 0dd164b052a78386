package gardentest

import (
	"cmp"
	"context"
	"time"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
)

const (
	pollInterval = 10 * time.Millisecond
	// waitTimeout is long enough for the local garden to start an API server on a busy machine.
	waitTimeout = 3 * time.Minute
)

// Status is the last operation to write to a Shoot's status.
type Status struct {
	// Type defaults to that of the Shoot's last operation, or else to Create.
	Type        gardener.LastOperationType
	State       gardener.LastOperationState
	Progress    int32
	Description string
	// Codes go into status.lastErrors, which is set for Error and Failed and cleared otherwise.
	Codes []gardener.ErrorCode
	// Stale leaves observedGeneration one behind, as if the last change had not been seen yet.
	Stale bool
}

// SetStatus writes a Shoot's status. Call HoldShoot or HoldProject first, or the gardenlet will continue any
// unfinished operation.
func (g *Garden) SetStatus(name string, status Status) *gardener.Shoot {
	g.t.Helper()
	var written *gardener.Shoot
	require.NoError(g.t, retry.RetryOnConflict(wait.Backoff{Steps: 100, Duration: pollInterval}, func() (err error) {
		shoot := g.Get(name)
		status.applyTo(shoot)
		written, err = g.Shoots.UpdateStatus(g.ctx, shoot, metav1.UpdateOptions{})
		return err
	}))
	return written
}

func (s Status) applyTo(shoot *gardener.Shoot) {
	if last := shoot.Status.LastOperation; last != nil {
		s.Type = cmp.Or(s.Type, last.Type)
	}
	now := metav1.Now()
	shoot.Status.LastOperation = &gardener.LastOperation{
		Type:           cmp.Or(s.Type, gardener.LastOperationTypeCreate),
		State:          s.State,
		Progress:       s.Progress,
		Description:    s.Description,
		LastUpdateTime: now,
	}
	shoot.Status.LastErrors = nil
	if s.State == gardener.LastOperationStateError || s.State == gardener.LastOperationStateFailed {
		shoot.Status.LastErrors = []gardener.LastError{{Description: s.Description, Codes: s.Codes, LastUpdateTime: &now}}
	}
	shoot.Status.ObservedGeneration = shoot.Generation
	if s.Stale {
		shoot.Status.ObservedGeneration--
	}
}

// WaitFor waits until a Shoot exists and meets a condition, and returns it as it was then.
func (g *Garden) WaitFor(name string, condition func(*gardener.Shoot) bool) *gardener.Shoot {
	g.t.Helper()
	return g.poll(name, func(shoot *gardener.Shoot) bool { return shoot != nil && condition(shoot) })
}

// WaitUntilSucceeded waits until an operation has succeeded for the Shoot's current generation.
func (g *Garden) WaitUntilSucceeded(name string) *gardener.Shoot {
	g.t.Helper()
	return g.WaitFor(name, func(shoot *gardener.Shoot) bool {
		op := shoot.Status.LastOperation
		return op != nil && op.State == gardener.LastOperationStateSucceeded &&
			shoot.Status.ObservedGeneration == shoot.Generation
	})
}

// WaitUntilGone waits until there is no such Shoot.
func (g *Garden) WaitUntilGone(name string) {
	g.t.Helper()
	g.poll(name, func(shoot *gardener.Shoot) bool { return shoot == nil })
}

// poll calls done with the Shoot, or with nil if there is none, until done returns true.
func (g *Garden) poll(name string, done func(*gardener.Shoot) bool) *gardener.Shoot {
	g.t.Helper()
	var last *gardener.Shoot
	err := wait.PollUntilContextTimeout(g.ctx, pollInterval, waitTimeout, true, func(ctx context.Context) (bool, error) {
		shoot, err := g.Shoots.Get(ctx, name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			shoot = nil
		} else if err != nil {
			return false, err
		}
		last = shoot
		return done(shoot), nil
	})
	if err != nil && last != nil {
		g.t.Logf("generation %d, observed %d, %v", last.Generation, last.Status.ObservedGeneration, last.Status.LastOperation)
	}
	require.NoError(g.t, err, "waiting for Shoot %s", name)
	return last
}
