package server

import (
	"context"

	"github.com/trellis-broker/trellis/internal/adminapi"
	"github.com/trellis-broker/trellis/internal/model"
)

func (s *server) Platforms(ctx context.Context) (adminapi.PlatformList, error) {
	return s.fleet.Platforms(ctx)
}

func (s *server) MovePlatform(
	ctx context.Context, by model.Caller, platform string, body adminapi.MoveRequest,
) (adminapi.PlatformMove, error) {
	moved, err := s.lifecycle.MovePlatform(ctx, platform, body.To, by)
	return adminapi.PlatformMove{From: platform, To: body.To, Runtimes: moved}, err
}

func (s *server) MoveRuntime(
	ctx context.Context, by model.Caller, instanceID string, body adminapi.MoveRequest,
) (adminapi.RuntimeStatus, error) {
	runtimeID, err := s.lifecycle.MoveRuntime(ctx, instanceID, body.To, by)
	if err != nil {
		return adminapi.RuntimeStatus{}, err
	}
	return s.fleet.Runtime(ctx, runtimeID)
}
