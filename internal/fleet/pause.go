package fleet

import (
	"context"

	"github.com/trellis-broker/trellis/internal/adminapi"
)

// PauseStatus says whether all work is paused, and whether the automatic deletion of trials has stopped.
func (s *Service) PauseStatus(ctx context.Context) (adminapi.PauseStatus, error) {
	pause, err := s.store.Pause(ctx)
	if err != nil {
		return adminapi.PauseStatus{}, err
	}
	status := adminapi.PauseStatus{
		Paused: pause.Since != nil, Since: pause.Since, PausedBy: pause.PausedBy, Reason: pause.Reason,
		SparesEssentials: pause.SparesEssentials,
	}
	status.DeletionStoppedAt, err = s.store.DeletionStoppedAt(ctx)
	return status, err
}
