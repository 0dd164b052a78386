package admin

import (
	"context"
	"net/http"

	"github.com/trellis-broker/trellis/internal/operator"
	"github.com/trellis-broker/trellis/internal/pool"
)

func (c Client) Tenant(ctx context.Context, tenant string) (operator.Tenant, error) {
	return get[operator.Tenant](ctx, c, path("tenants", tenant))
}

func (c Client) Limits(ctx context.Context) (operator.LimitList, error) {
	return get[operator.LimitList](ctx, c, "/v1/limits")
}

func (c Client) SetLimit(ctx context.Context, on operator.LimitOn, request operator.LimitRequest) (operator.LimitList, error) {
	return send[operator.LimitList](ctx, c, patience, http.MethodPut, limitPath(on), request)
}

func (c Client) RemoveLimit(ctx context.Context, on operator.LimitOn) (operator.LimitList, error) {
	return call[operator.LimitList](ctx, c, patience, http.MethodDelete, limitPath(on), nil)
}

func limitPath(on operator.LimitOn) string {
	switch {
	case on.Tenant == "":
		return path("plans", on.Plan) + "/block"
	case on.Plan == "":
		return path("tenants", on.Tenant) + "/block"
	}
	return path("tenants", on.Tenant) + "/quotas/" + escape(on.Plan)
}

func (c Client) Accounts(ctx context.Context) (operator.Accounts, error) {
	return get[operator.Accounts](ctx, c, "/v1/accounts")
}

func (c Client) CleanAccount(ctx context.Context, name string) (pool.Account, error) {
	return post[pool.Account](ctx, c, path("accounts", name)+"/clean", nothing{})
}

func (c Client) Extend(ctx context.Context, id string, extension operator.TrialExtension) (operator.RuntimeStatus, error) {
	return post[operator.RuntimeStatus](ctx, c, path("runtimes", id)+"/extend", extension)
}

func (c Client) ResumeDeletion(ctx context.Context) (operator.Work, error) {
	return post[operator.Work](ctx, c, "/v1/trials/resume-deletion", nothing{})
}
