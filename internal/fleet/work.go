package fleet

import (
	"context"
	"time"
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
func (s *Service) Work(ctx context.Context) (Work, error) {
	pause, err := s.store.Pause(ctx)
	if err != nil {
		return Work{}, err
	}
	work := Work{Paused: pause.Since != nil, Since: pause.Since, PausedBy: pause.PausedBy, Reason: pause.Reason}
	work.DeletionStoppedAt, err = s.store.DeletionStoppedAt(ctx)
	return work, err
}
