package server

import (
	"context"

	"github.com/trellis-broker/trellis/internal/adminapi"
	"github.com/trellis-broker/trellis/internal/model"
)

func (s *server) Kubeconfig(
	ctx context.Context, by model.Caller, instanceID string, body adminapi.KubeconfigRequest,
) (adminapi.Kubeconfig, error) {
	issued, err := s.lifecycle.Kubeconfig(ctx, instanceID, body.ExpirationSeconds, by)
	if err != nil {
		return adminapi.Kubeconfig{}, err
	}
	return adminapi.Kubeconfig{Kubeconfig: string(issued.Data), ExpiresAt: issued.ExpiresAt}, nil
}

func (s *server) Renew(ctx context.Context, by model.Caller, instanceID string) (adminapi.Renewal, error) {
	renewal, err := s.lifecycle.Renew(ctx, instanceID, by)
	if err != nil {
		return adminapi.Renewal{}, err
	}
	return adminapi.Renewal(renewal), nil
}
