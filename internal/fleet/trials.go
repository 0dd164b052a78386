package fleet

import (
	"context"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/schema"
)

// TrialExtension adds to a trial.
type TrialExtension struct {
	// By is a length of time such as 7d or 36h, counted from the expiry or from now, whichever is later.
	By string `json:"by"`
}

// Extend gives a trial more time, and wakes one that has expired.
func (d *Service) Extend(ctx context.Context, by model.Caller, id string, extension TrialExtension) (RuntimeStatus, error) {
	span, err := schema.ParseSpan(extension.By)
	if err != nil {
		return RuntimeStatus{}, invalid("by: %v", err)
	}
	instance, err := d.find(ctx, id)
	if err == nil {
		err = d.Lifecycle.Extend(ctx, instance.RuntimeID, span, by)
	}
	if err != nil {
		return RuntimeStatus{}, err
	}
	return d.Runtime(ctx, instance.RuntimeID)
}

// ResumeDeletion lets the automatic deletion of trials go on after it has stopped at its limit.
func (d *Service) ResumeDeletion(ctx context.Context, by model.Caller) (Work, error) {
	if err := d.Lifecycle.ResumeDeletion(ctx, by); err != nil {
		return Work{}, err
	}
	return d.Work(ctx)
}
