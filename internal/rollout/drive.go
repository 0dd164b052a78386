package rollout

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/shoot"
	"github.com/trellis-broker/trellis/storage"
)

// How often a replica looks: while some rollout has work, and for one that was made through another.
const busyTick, idleTick = 250 * time.Millisecond, 5 * time.Second

// Run advances rollouts until ctx ends. Any number of replicas may: each round holds its rollout's lock.
func (s *Service) Run(ctx context.Context) {
	for failing := false; ctx.Err() == nil; {
		open, err := s.sweep(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			s.logger.Warn("rollouts are stopped until the database answers", "error", err)
		}
		tick := idleTick
		if failing = err != nil; open {
			tick = busyTick
		}
		select {
		case <-ctx.Done():
		case <-s.changed:
		case <-time.After(tick):
		}
	}
}

func (s *Service) sweep(ctx context.Context) (open bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	ids, err := s.store.OpenRollouts(ctx)
	for _, id := range ids {
		err = errors.Join(err, s.store.Transact(ctx, func(tx *storage.Tx) error {
			rollout, err := tx.TryLockRollout(id)
			if errors.Is(err, storage.ErrNotFound) {
				return nil
			} else if err != nil {
				return err
			}
			return (&round{Service: s, tx: tx, rollout: rollout}).play(ctx)
		}))
	}
	return len(ids) > 0, err
}

// round is one transaction on one rollout: see how its upgrades stand, then begin those that may.
type round struct {
	*Service
	tx      *storage.Tx
	rollout *model.Rollout
	// running are the upgrades that go on.
	running []*model.Target
}

func (r *round) play(ctx context.Context) error {
	if r.rollout.FinishedAt != nil {
		return nil
	}
	failed, err := r.observe(ctx)
	if err == nil && len(failed) > 0 {
		err = r.judge(ctx, failed)
	}
	switch {
	case err != nil:
		return err
	case r.rollout.State == model.RolloutRunning:
		return r.proceed(ctx)
	case r.rollout.State == model.RolloutCancelled && len(r.running) == 0:
		r.rollout.FinishedAt = &r.tx.Now
		return r.tx.SaveRollout(r.rollout)
	}
	return nil
}

// observe takes over the results of the upgrades that have ended, and returns those that failed.
func (r *round) observe(ctx context.Context) (failed []*model.Target, err error) {
	targets, err := r.tx.Targets(ctx, r.rollout.ID, model.TargetRunning, -1)
	if err != nil || len(targets) == 0 {
		return nil, err
	}
	ids := make([]string, len(targets))
	for i, target := range targets {
		ids[i] = target.OperationID
	}
	found, err := r.tx.OperationsByID(ctx, ids)
	if err != nil {
		return nil, err
	}
	operations := map[string]*model.Operation{}
	for _, op := range found {
		operations[op.ID] = op
	}
	for _, target := range targets {
		switch target.State, target.Detail = r.outcome(operations[target.OperationID]); target.State {
		case model.TargetRunning:
			r.running = append(r.running, target)
			continue
		case model.TargetFailed:
			failed = append(failed, target)
		}
		if err := r.tx.SaveTarget(target); err != nil {
			return nil, err
		}
	}
	return failed, nil
}

// outcome reads an upgrade's operation, which is nil if it has been pruned.
func (r *round) outcome(op *model.Operation) (model.TargetState, string) {
	switch {
	case op != nil && op.State == model.InProgress:
		return model.TargetRunning, ""
	case op != nil && op.State == model.Succeeded:
		return model.TargetSucceeded, ""
	case op != nil && op.State != model.Superseded:
		return model.TargetFailed, op.Error
	case r.rollout.State == model.RolloutCancelled:
		return model.TargetSkipped, cancelled
	}
	return model.TargetPending, "it has yielded to its customer's request"
}

// judge halts the rollout if fresh failures call for that. A paused one is halted too, so that
// resuming it is a decision about them.
func (r *round) judge(ctx context.Context, failed []*model.Target) error {
	rollout := r.rollout
	if rollout.State != model.RolloutRunning && rollout.State != model.RolloutPaused {
		return nil
	}
	tallies, err := r.tx.Tallies(ctx, false, rollout.ID)
	switch first, count := failed[0], tallies[rollout.ID].Failed-rollout.Accepted; {
	case err != nil:
		return err
	case first.Wave == model.CanaryWave:
		rollout.Reason = fmt.Sprintf("the canary %s failed: %s", first.InstanceID, first.Detail)
	case count > rollout.Plan.FailureBudget:
		rollout.Reason = fmt.Sprintf("%d failed, and the budget is %d; the latest is %s: %s", count, rollout.Plan.FailureBudget, first.InstanceID, first.Detail)
	default:
		return nil
	}
	rollout.State = model.RolloutHalted
	return r.conclude("halted")
}

func (r *round) conclude(deed string) error {
	if err := r.tx.SaveRollout(r.rollout); err != nil {
		return err
	}
	return r.record(r.tx, r.rollout, model.Caller{Origin: model.Broker, User: "rollout"}, deed)
}

// proceed begins upgrades of the earliest wave that has any left, as far as there is room.
func (r *round) proceed(ctx context.Context) error {
	plan := r.rollout.Plan
	pause, err := r.tx.Pause(ctx)
	if err != nil || pause.Since != nil || r.garden.Outage() != nil || len(r.running) >= plan.Parallel {
		return err
	}
	pending, err := r.tx.Targets(ctx, r.rollout.ID, model.TargetPending, plan.Canaries+plan.WaveSize)
	if err != nil {
		return err
	}
	if len(pending) == 0 && len(r.running) == 0 {
		r.rollout.State, r.rollout.FinishedAt = model.RolloutFinished, &r.tx.Now
		return r.conclude("finished")
	}
	if err := r.replaceCanaries(ctx, pending); err != nil {
		return err
	}
	var begun []string
	for _, target := range pending {
		if len(r.running) >= plan.Parallel || target.Wave > pending[0].Wave || len(r.running) > 0 && target.Wave > r.running[0].Wave {
			break
		}
		if err := r.attempt(ctx, target); err != nil {
			return err
		}
		if target.State == model.TargetRunning {
			begun = append(begun, target.RuntimeID)
		}
	}
	if len(begun) == 0 {
		return nil
	}
	return r.queue.EnqueueTx(ctx, r.tx, begun...)
}

// replaceCanaries moves the next in line up for each canary that was skipped or whose failure has
// been accepted, since neither has shown that the upgrade works.
func (r *round) replaceCanaries(ctx context.Context, pending []*model.Target) error {
	tallies, err := r.tx.Tallies(ctx, true, r.rollout.ID)
	canaries := tallies[r.rollout.ID]
	lacking := r.rollout.Plan.Canaries - canaries.Pending - canaries.Running - canaries.Succeeded
	for i := 0; err == nil && lacking > 0 && i < len(pending); i++ {
		if target := pending[i]; target.Wave != model.CanaryWave {
			target.Wave, lacking = model.CanaryWave, lacking-1
			err = r.tx.SaveTarget(target)
		}
	}
	return err
}

// attempt begins a runtime's upgrade, unless it needs none or must wait.
func (r *round) attempt(ctx context.Context, target *model.Target) error {
	if r.rollout.Plan.InMaintenanceWindow {
		// Most rounds of such a rollout end here, so this looks before it takes any lock.
		if watched, _ := r.garden.Watched(target.RuntimeID, target.ShootName); watched != nil && shoot.UntilWindow(watched, r.tx.Now) > 0 {
			return r.mark(target, model.TargetPending, "it waits for its maintenance window")
		}
	}
	instance, err := r.tx.TryLockRuntime(target.RuntimeID)
	if errors.Is(err, storage.ErrNotFound) {
		return nil // someone is at work on it
	} else if err != nil {
		return err
	}
	watched, outage := r.garden.Watched(instance.RuntimeID, instance.ShootName)
	switch reason, tried := unfit(instance, watched), target.OperationID != ""; {
	case outage != nil:
		return r.mark(target, model.TargetPending, "it waits for the garden")
	case reason != "":
		return r.mark(target, model.TargetSkipped, reason)
	case instance.Busy():
		return r.mark(target, model.TargetPending, "it waits while the instance is "+string(instance.Status.Phase))
	case !shoot.Has(watched, instance.Spec, target.Upgrade):
	case !tried:
		return r.mark(target, model.TargetSkipped, needless)
	case shoot.OperationStatus(watched, watched.Generation).Outcome == shoot.Succeeded && instance.Status.Trouble == "":
		return r.mark(target, model.TargetSucceeded, "")
	}
	operationID, err := r.upgrader.Upgrade(ctx, r.tx, instance, target.Upgrade, model.Caller{Origin: model.Operator, User: r.rollout.CreatedBy, RequestID: "rollout " + r.rollout.ID})
	if err != nil {
		return err
	}
	target.OperationID, r.running = operationID, append(r.running, target)
	return r.mark(target, model.TargetRunning, "")
}

func (r *round) mark(target *model.Target, state model.TargetState, detail string) error {
	if target.State == state && target.Detail == detail {
		return nil
	}
	target.State, target.Detail = state, detail
	return r.tx.SaveTarget(target)
}
