package server

import (
	"context"

	"github.com/trellis-broker/trellis/internal/adminapi"
	"github.com/trellis-broker/trellis/internal/model"
)

func (s *server) Extend(
	ctx context.Context, by model.Caller, instanceID string, body adminapi.ExtendRequest,
) (adminapi.RuntimeStatus, error) {
	runtimeID, err := s.lifecycle.Extend(ctx, instanceID, body.By, by)
	if err != nil {
		return adminapi.RuntimeStatus{}, err
	}
	return s.fleet.Runtime(ctx, runtimeID)
}

func (s *server) ResumeDeletion(ctx context.Context, by model.Caller) (adminapi.PauseStatus, error) {
	if err := s.lifecycle.ResumeDeletion(ctx, by); err != nil {
		return adminapi.PauseStatus{}, err
	}
	return s.fleet.PauseStatus(ctx)
}
