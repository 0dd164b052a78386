package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/trellis-broker/trellis/internal/engine"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/storage"
)

// byItself is the caller of what the broker does unasked.
var byItself = model.Caller{Origin: model.Broker, User: "trial expiry"}

var errDeletionStopped = errors.New("automatic deletion has stopped, because too many trials were due within an hour; " +
	"check `trellis trials list`, then run `trellis trials resume-deletion`")

var errNoExpiry = errors.New("its change to a paid plan did not succeed, and has left it with no expiry; " +
	"retry that, or give it one with `trellis trials extend`")

// verdict is a chore that is one decision, and calls no other system.
type verdict struct {
	name     string
	decision engine.Decision
}

func (v verdict) Name() string { return v.name }
func (v verdict) Run(context.Context, *engine.Task) engine.Result {
	return engine.Decide(v.decision)
}

// TrialChores is the part of a runtime's upkeep that ends a trial. The timers only say when to look:
// each decision is made afresh, under the instance's lock.
func (s *Service) TrialChores(instance *model.Instance, now time.Time) []engine.BackgroundTask {
	if instance.DeletingOrDeleted() {
		return nil
	}
	expiry, deletion := engine.BackgroundTask{Step: verdict{"Expire_Trial", s.expire}}, engine.BackgroundTask{Step: verdict{"Delete_Trial", s.deleteExpired}}
	switch term := instance.Trial; {
	case term.Active && term.ExpiresAt == nil && !instance.Busy(),
		term.DeletionBegun() && !instance.ClusterLost() && s.trialOf(instance) == nil: // no date is left at which to let it off
		expiry.Due = now
	case term.ExpiresAt != nil && !term.Expired:
		expiry.Due = *term.ExpiresAt
	case term.DeletesAt != nil:
		deletion.Due = *term.DeletesAt
	}
	return []engine.BackgroundTask{expiry, deletion}
}

// onTrial reports whether an instance is still a trial. One whose plan is none is let off for good.
func (s *Service) onTrial(instance *model.Instance) (bool, error) {
	if !instance.Trial.Active || instance.DeletingOrDeleted() {
		return false, nil
	}
	plan := s.plans.Current().ByID(instance.PlanID)
	if plan == nil {
		return false, fmt.Errorf("this replica's catalog lacks the plan %s", instance.PlanName)
	}
	if plan.Trial == nil {
		clearDeletionError(instance)
		instance.Trial = model.TrialExpiry{}
	}
	return plan.Trial != nil, nil
}

// clearDeletionError forgets the failure of an automatic deletion that is no longer wanted.
func clearDeletionError(instance *model.Instance) {
	if instance.Trial.DeletionBegun() {
		instance.Status.Trouble = ""
	}
}

func passed(deadline *time.Time, now time.Time) bool { return deadline != nil && !deadline.After(now) }

func later(err error) engine.Result {
	if err != nil {
		return engine.RetryOperation(err, 5*time.Minute, 0)
	}
	return engine.Done()
}

func (s *Service) expire(_ context.Context, tx *storage.Tx, instance *model.Instance) (engine.Result, error) {
	switch trial, err := s.onTrial(instance); {
	case trial && instance.Trial.ExpiresAt == nil && instance.NextQuota.PlanID == "":
		return later(errNoExpiry), nil
	case !trial || instance.Trial.Expired || !passed(instance.Trial.ExpiresAt, tx.Now):
		return later(err), nil
	}
	// The grace period counts from now, so that a broker which was down or paused does not cut it short.
	term := &instance.Trial
	term.Expired, term.DeletesAt = true, new(term.DeletesAt.Add(tx.Now.Sub(*term.ExpiresAt).Truncate(time.Minute)))
	return engine.Done(), s.recordTx(tx, instance, byItself, model.ActionExpire, "to be deleted at "+term.DeletesAt.UTC().Format(time.RFC3339))
}

func (s *Service) deleteExpired(ctx context.Context, tx *storage.Tx, instance *model.Instance) (engine.Result, error) {
	if trial, err := s.onTrial(instance); !trial || !instance.Trial.Expired || !passed(instance.Trial.DeletesAt, tx.Now) {
		return later(err), nil
	}
	allowed, stopped, err := tx.AllowDeletion(s.maxDeletions)
	if stopped && err == nil {
		tx.AfterCommit(func() { s.logger.Error(errDeletionStopped.Error()) })
		err = s.recordTx(tx, nil, byItself, model.ActionStopDeletion, fmt.Sprintf("the limit is %d an hour", s.maxDeletions))
	}
	if err != nil || !allowed {
		return later(errDeletionStopped), err
	}
	instance.Trial.DeletesAt = nil // a deletion that fails or is cancelled is the operator's to take up
	if _, err := s.begin(ctx, tx, instance, model.Operation{Kind: model.Deprovision, Caller: byItself}); err != nil {
		return engine.Result{}, err
	}
	return engine.Done(), s.recordTx(tx, instance, byItself, model.ActionDeleteTrial, "")
}
