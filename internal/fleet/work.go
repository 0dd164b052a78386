package fleet

import (
	"context"
	"time"

	"github.com/trellis-broker/trellis/internal/model"
)

// Work says whether all work is paused.
type Work struct {
	Paused   bool       `json:"paused"`
	Since    *time.Time `json:"since,omitempty"`
	PausedBy string     `json:"paused_by,omitempty"`
	Reason   string     `json:"reason,omitempty"`
	// DeletionStoppedAt is set while the automatic deletion of trials waits for an operator.
	DeletionStoppedAt *time.Time `json:"deletion_stopped_at,omitempty"`
}

// Work says whether all work is paused.
func (d *Service) Work(ctx context.Context) (Work, error) {
	pause, err := d.Lifecycle.Store.Pause(ctx)
	if err != nil {
		return Work{}, err
	}
	work := Work{Paused: pause.Since != nil, Since: pause.Since, PausedBy: pause.PausedBy, Reason: pause.Reason}
	work.DeletionStoppedAt, err = d.Lifecycle.Store.DeletionStoppedAt(ctx)
	return work, err
}

// Pause keeps every worker from beginning a step. To pause twice is no error.
func (d *Service) Pause(ctx context.Context, by model.Caller, reason string) (Work, error) {
	if err := checkReason(reason); err != nil {
		return Work{}, err
	}
	if err := d.Lifecycle.Pause(ctx, reason, by); err != nil {
		return Work{}, err
	}
	return d.Work(ctx)
}

// Resume lets work go on.
func (d *Service) Resume(ctx context.Context, by model.Caller) (Work, error) {
	if err := d.Lifecycle.Resume(ctx, by); err != nil {
		return Work{}, err
	}
	return d.Work(ctx)
}
