package adminapi

import (
	"context"
	"net/http"

	"github.com/trellis-broker/trellis/internal/fleet"
	"github.com/trellis-broker/trellis/internal/model"
)

func (c Client) Rollouts(ctx context.Context, paging fleet.Paging) (fleet.RolloutList, error) {
	return get[fleet.RolloutList](ctx, c, "/v1/rollouts"+pagingQuery(&paging).String())
}

func (c Client) Rollout(ctx context.Context, id string) (fleet.RolloutStatus, error) {
	return get[fleet.RolloutStatus](ctx, c, path("rollouts", id))
}

func (c Client) PreviewRollout(ctx context.Context, plan model.RolloutPlan) (fleet.RolloutPreview, error) {
	return send[fleet.RolloutPreview](ctx, c, slowPatience, http.MethodPost, "/v1/rollouts/preview", plan)
}

func (c Client) CreateRollout(ctx context.Context, plan model.RolloutPlan) (fleet.RolloutStatus, error) {
	return send[fleet.RolloutStatus](ctx, c, slowPatience, http.MethodPost, "/v1/rollouts", plan)
}

func (c Client) PauseRollout(ctx context.Context, id, reason string) (fleet.RolloutStatus, error) {
	return post[fleet.RolloutStatus](ctx, c, path("rollouts", id)+"/pause", Reason{reason})
}

func (c Client) ResumeRollout(ctx context.Context, id string, how fleet.Resumption) (fleet.RolloutStatus, error) {
	return post[fleet.RolloutStatus](ctx, c, path("rollouts", id)+"/resume", how)
}

func (c Client) CancelRollout(ctx context.Context, id, reason string) (fleet.RolloutStatus, error) {
	return post[fleet.RolloutStatus](ctx, c, path("rollouts", id)+"/cancel", Reason{reason})
}

func (c Client) RetryRollout(ctx context.Context, id string) (fleet.RolloutStatus, error) {
	return post[fleet.RolloutStatus](ctx, c, path("rollouts", id)+"/retry", nothing{})
}
