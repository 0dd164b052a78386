package server

import (
	"context"

	"github.com/trellis-broker/trellis/internal/adminapi"
	"github.com/trellis-broker/trellis/internal/model"
)

func (s *server) Drift(ctx context.Context, params adminapi.DriftParams) (adminapi.DriftReport, error) {
	return s.fleet.Drift(ctx, params)
}

func (s *server) Repair(ctx context.Context, by model.Caller, instanceID string) (adminapi.Repair, error) {
	repair, err := s.lifecycle.Repair(ctx, instanceID, by)
	if err != nil {
		return adminapi.Repair{}, err
	}
	reply := adminapi.Repair{
		Findings:  append([]adminapi.DriftFinding{}, repair.Findings...),
		Unchecked: repair.Unchecked,
		Renewal:   (*adminapi.Renewal)(repair.Renewal),
	}
	if repair.OperationID == "" {
		return reply, nil
	}
	op, err := s.fleet.Operation(ctx, repair.OperationID)
	reply.Operation = &op
	return reply, err
}
