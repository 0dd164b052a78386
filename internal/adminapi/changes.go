package adminapi

import (
	"context"

	"github.com/trellis-broker/trellis/internal/accountpool"
	"github.com/trellis-broker/trellis/internal/fleet"
	"github.com/trellis-broker/trellis/internal/lifecycle"
	"github.com/trellis-broker/trellis/internal/model"
)

// Each handler here makes a change through lifecycle or rollout, and then reads its reply from fleet.

func (a *API) kubeconfig(ctx context.Context, by model.Caller, id string, body fleet.KubeconfigRequest) (fleet.Kubeconfig, error) {
	issued, err := a.Lifecycle.Kubeconfig(ctx, id, body.ExpirationSeconds, by)
	if err != nil {
		return fleet.Kubeconfig{}, err
	}
	return fleet.Kubeconfig{Kubeconfig: string(issued.Data), ExpiresAt: issued.ExpiresAt}, nil
}

func (a *API) renew(ctx context.Context, by model.Caller, id string) (fleet.Renewal, error) {
	renewal, err := a.Lifecycle.Renew(ctx, id, by)
	if err != nil {
		return fleet.Renewal{}, err
	}
	return fleet.Renewal(renewal), nil
}

func (a *API) repair(ctx context.Context, by model.Caller, id string) (fleet.Repair, error) {
	repair, err := a.Lifecycle.Repair(ctx, id, by)
	if err != nil {
		return fleet.Repair{}, err
	}
	reply := fleet.Repair{Findings: append([]fleet.Finding{}, repair.Findings...), Renewal: (*fleet.Renewal)(repair.Renewal)}
	if repair.OperationID == "" {
		return reply, nil
	}
	op, err := a.Fleet.Operation(ctx, repair.OperationID)
	reply.Operation = &op
	return reply, err
}

func (a *API) migrate(ctx context.Context, by model.Caller, id string, body fleet.Migration) (fleet.Operation, error) {
	accepted, err := a.Lifecycle.Migrate(ctx, id, body.Seed, by)
	if err != nil {
		return fleet.Operation{}, err
	}
	return a.Fleet.Operation(ctx, accepted.OperationID)
}

func (a *API) retry(ctx context.Context, by model.Caller, id string) (fleet.Operation, error) {
	if err := a.Lifecycle.Retry(ctx, id, by); err != nil {
		return fleet.Operation{}, err
	}
	return a.Fleet.Operation(ctx, id)
}

func (a *API) cancel(ctx context.Context, by model.Caller, id, reason string) (fleet.Cancellation, error) {
	instance, op, err := a.Lifecycle.Cancel(ctx, id, reason, by)
	if err != nil {
		return fleet.Cancellation{}, err
	}
	return a.Fleet.Cancellation(instance, op), nil
}

func (a *API) setLimit(r request, body fleet.LimitRequest) (fleet.LimitList, error) {
	limit := lifecycle.LimitRequest{Tenant: r.PathValue("tenant"), Plan: r.PathValue("plan"), Quota: body.Quota, Reason: body.Reason}
	if err := a.Lifecycle.SetLimit(r.Context(), limit, r.by); err != nil {
		return fleet.LimitList{}, err
	}
	return a.Fleet.Limits(r.Context())
}

func (a *API) removeLimit(r request) (fleet.LimitList, error) {
	if err := a.Lifecycle.RemoveLimit(r.Context(), r.PathValue("tenant"), r.PathValue("plan"), r.by); err != nil {
		return fleet.LimitList{}, err
	}
	return a.Fleet.Limits(r.Context())
}

func (a *API) cleanAccount(ctx context.Context, by model.Caller, id string) (accountpool.Account, error) {
	before, err := a.Lifecycle.CleanAccount(ctx, id, by)
	if err != nil {
		return accountpool.Account{}, err
	}
	return a.Fleet.CleanedAccount(ctx, before)
}

func (a *API) extend(ctx context.Context, by model.Caller, id string, body fleet.TrialExtension) (fleet.RuntimeStatus, error) {
	runtimeID, err := a.Lifecycle.Extend(ctx, id, body.By, by)
	if err != nil {
		return fleet.RuntimeStatus{}, err
	}
	return a.Fleet.Runtime(ctx, runtimeID)
}

func (a *API) resumeDeletion(r request) (fleet.Work, error) {
	if err := a.Lifecycle.ResumeDeletion(r.Context(), r.by); err != nil {
		return fleet.Work{}, err
	}
	return a.Fleet.Work(r.Context())
}

func (a *API) pause(r request, body Reason) (fleet.Work, error) {
	if err := a.Lifecycle.Pause(r.Context(), body.Reason, r.by); err != nil {
		return fleet.Work{}, err
	}
	return a.Fleet.Work(r.Context())
}

func (a *API) resume(r request) (fleet.Work, error) {
	if err := a.Lifecycle.Resume(r.Context(), r.by); err != nil {
		return fleet.Work{}, err
	}
	return a.Fleet.Work(r.Context())
}

func (a *API) rotateKeys(r request) (fleet.Rotation, error) {
	rotation, err := a.Lifecycle.RotateKeys(r.Context(), r.by)
	if err != nil {
		return fleet.Rotation{}, err
	}
	return fleet.Rotation(rotation), nil
}

func (a *API) createRollout(r request, plan model.RolloutPlan) (fleet.RolloutStatus, error) {
	id, err := a.Rollouts.Create(r.Context(), plan, r.by)
	if err != nil {
		return fleet.RolloutStatus{}, err
	}
	return a.Fleet.Rollout(r.Context(), id)
}

func (a *API) pauseRollout(ctx context.Context, by model.Caller, id, reason string) (fleet.RolloutStatus, error) {
	if err := a.Rollouts.Pause(ctx, id, reason, by); err != nil {
		return fleet.RolloutStatus{}, err
	}
	return a.Fleet.Rollout(ctx, id)
}

func (a *API) resumeRollout(ctx context.Context, by model.Caller, id string, body fleet.Resumption) (fleet.RolloutStatus, error) {
	if err := a.Rollouts.Resume(ctx, id, body.IfPaused, by); err != nil {
		return fleet.RolloutStatus{}, err
	}
	return a.Fleet.Rollout(ctx, id)
}

func (a *API) cancelRollout(ctx context.Context, by model.Caller, id, reason string) (fleet.RolloutStatus, error) {
	if err := a.Rollouts.Cancel(ctx, id, reason, by); err != nil {
		return fleet.RolloutStatus{}, err
	}
	return a.Fleet.Rollout(ctx, id)
}

func (a *API) retryRollout(ctx context.Context, by model.Caller, id string) (fleet.RolloutStatus, error) {
	if err := a.Rollouts.Retry(ctx, id, by); err != nil {
		return fleet.RolloutStatus{}, err
	}
	return a.Fleet.Rollout(ctx, id)
}
