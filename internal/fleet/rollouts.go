package fleet

import (
	"context"
	"errors"
	"time"

	"github.com/trellis-broker/trellis/internal/lookup"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/rollout"
	"github.com/trellis-broker/trellis/storage"
)

// RolloutList is one page of rollouts, the newest first. NextCursor is empty on the last.
type RolloutList struct {
	Rollouts   []Rollout `json:"rollouts"`
	NextCursor string    `json:"next_cursor,omitempty"`
}

// Rollout is the upgrade of many runtimes, in numbers.
type Rollout struct {
	ID    string             `json:"id"`
	State model.RolloutState `json:"state"`
	// Reason says why it is halted, paused or cancelled.
	Reason    string            `json:"reason,omitempty"`
	Plan      model.RolloutPlan `json:"plan"`
	Progress  model.Tally       `json:"progress"`
	CreatedBy string            `json:"created_by"`
	CreatedAt time.Time         `json:"created_at"`
	// FinishedAt is set once it will begin nothing more, and nothing that it began is running.
	FinishedAt *time.Time `json:"finished_at,omitempty"`
}

// RolloutStatus is a rollout with each of its runtimes, in the order of their turns.
type RolloutStatus struct {
	Rollout
	Targets []Target `json:"targets"`
}

// Target is one runtime of a rollout.
type Target struct {
	InstanceID string `json:"instance_id"`
	RuntimeID  string `json:"runtime_id"`
	// Wave is zero for a canary.
	Wave  int               `json:"wave"`
	State model.TargetState `json:"state"`
	model.Upgrade
	OperationID string `json:"operation_id,omitempty"`
	// Detail says why it failed, was skipped or is being passed over.
	Detail string `json:"detail,omitempty"`
}

// RolloutPreview is a dry run: the plan with its defaults, who is affected, and who matches and is not.
type RolloutPreview struct {
	Plan     model.RolloutPlan   `json:"plan"`
	Targets  []Target            `json:"targets"`
	Excluded []rollout.Exclusion `json:"excluded"`
}

func targets(stored []*model.Target) []Target {
	views := make([]Target, len(stored))
	for i, t := range stored {
		views[i] = Target{t.InstanceID, t.RuntimeID, t.Wave, t.State, t.Upgrade, t.OperationID, t.Detail}
	}
	return views
}

func rolloutOf(r *model.Rollout, progress model.Tally) Rollout {
	return Rollout{r.ID, r.State, r.Reason, r.Plan, progress, r.CreatedBy, r.CreatedAt, r.FinishedAt}
}

// Rollouts returns a page of rollouts.
func (s *Service) Rollouts(ctx context.Context, paging Paging) (RolloutList, error) {
	size, err := paging.size()
	if err != nil {
		return RolloutList{}, err
	}
	rollouts, err := s.store.Rollouts(ctx, paging.Cursor, size)
	if err != nil {
		return RolloutList{}, err
	}
	ids := make([]string, len(rollouts))
	for i, r := range rollouts {
		ids[i] = r.ID
	}
	tallies, err := s.store.Tallies(ctx, false, ids...)
	list := RolloutList{Rollouts: make([]Rollout, len(rollouts))}
	for i, r := range rollouts {
		list.Rollouts[i] = rolloutOf(r, tallies[r.ID])
	}
	if len(rollouts) == size {
		list.NextCursor = ids[size-1]
	}
	return list, err
}

// Rollout returns one rollout with all its runtimes.
func (s *Service) Rollout(ctx context.Context, id string) (RolloutStatus, error) {
	if !model.Storable(id) {
		return RolloutStatus{}, lookup.RolloutNotFound(id)
	}
	stored, err := s.store.Rollout(ctx, id)
	if errors.Is(err, storage.ErrNotFound) {
		return RolloutStatus{}, lookup.RolloutNotFound(id)
	} else if err != nil {
		return RolloutStatus{}, err
	}
	all, err := s.store.Targets(ctx, id, "", -1)
	var progress model.Tally
	for _, target := range all {
		progress.Add(target.State, 1)
	}
	return RolloutStatus{rolloutOf(stored, progress), targets(all)}, err
}

// PreviewRollout lists who a rollout would affect. It changes nothing.
func (s *Service) PreviewRollout(ctx context.Context, plan model.RolloutPlan) (RolloutPreview, error) {
	draft, err := s.rollouts.Draft(ctx, plan)
	return RolloutPreview{draft.Plan, targets(draft.Targets), draft.Excluded}, err
}

// Resumption is the request to resume a rollout.
type Resumption struct {
	// IfPaused refuses a rollout that has halted, and so accepts no failure.
	IfPaused bool `json:"if_paused,omitempty"`
}
