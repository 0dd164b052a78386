package admin

import (
	"context"
	"net/http"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/operator"
)

func (c Client) Rollouts(ctx context.Context, paging operator.Paging) (operator.RolloutList, error) {
	return get[operator.RolloutList](ctx, c, "/v1/rollouts"+pagingQuery(&paging).String())
}

func (c Client) Rollout(ctx context.Context, id string) (operator.RolloutStatus, error) {
	return get[operator.RolloutStatus](ctx, c, path("rollouts", id))
}

func (c Client) PreviewRollout(ctx context.Context, plan model.RolloutPlan) (operator.RolloutPreview, error) {
	return send[operator.RolloutPreview](ctx, c, slowPatience, http.MethodPost, "/v1/rollouts/preview", plan)
}

func (c Client) CreateRollout(ctx context.Context, plan model.RolloutPlan) (operator.RolloutStatus, error) {
	return send[operator.RolloutStatus](ctx, c, slowPatience, http.MethodPost, "/v1/rollouts", plan)
}

func (c Client) PauseRollout(ctx context.Context, id, reason string) (operator.RolloutStatus, error) {
	return post[operator.RolloutStatus](ctx, c, path("rollouts", id)+"/pause", Reason{reason})
}

func (c Client) ResumeRollout(ctx context.Context, id string, how operator.Resumption) (operator.RolloutStatus, error) {
	return post[operator.RolloutStatus](ctx, c, path("rollouts", id)+"/resume", how)
}

func (c Client) CancelRollout(ctx context.Context, id, reason string) (operator.RolloutStatus, error) {
	return post[operator.RolloutStatus](ctx, c, path("rollouts", id)+"/cancel", Reason{reason})
}

func (c Client) RetryRollout(ctx context.Context, id string) (operator.RolloutStatus, error) {
	return post[operator.RolloutStatus](ctx, c, path("rollouts", id)+"/retry", nothing{})
}
