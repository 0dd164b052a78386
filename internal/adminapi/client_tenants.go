package adminapi

import (
	"context"
	"net/http"

	"github.com/trellis-broker/trellis/internal/accountpool"
	"github.com/trellis-broker/trellis/internal/fleet"
)

func (c Client) Tenant(ctx context.Context, tenant string) (fleet.Tenant, error) {
	return get[fleet.Tenant](ctx, c, path("tenants", tenant))
}

func (c Client) Limits(ctx context.Context) (fleet.LimitList, error) {
	return get[fleet.LimitList](ctx, c, "/v1/limits")
}

func (c Client) SetLimit(ctx context.Context, on fleet.LimitOn, request fleet.LimitRequest) (fleet.LimitList, error) {
	return send[fleet.LimitList](ctx, c, patience, http.MethodPut, limitPath(on), request)
}

func (c Client) RemoveLimit(ctx context.Context, on fleet.LimitOn) (fleet.LimitList, error) {
	return call[fleet.LimitList](ctx, c, patience, http.MethodDelete, limitPath(on), nil)
}

func limitPath(on fleet.LimitOn) string {
	switch {
	case on.Tenant == "":
		return path("plans", on.Plan) + "/block"
	case on.Plan == "":
		return path("tenants", on.Tenant) + "/block"
	}
	return path("tenants", on.Tenant) + "/quotas/" + escape(on.Plan)
}

func (c Client) Accounts(ctx context.Context) (fleet.Accounts, error) {
	return get[fleet.Accounts](ctx, c, "/v1/accounts")
}

func (c Client) CleanAccount(ctx context.Context, name string) (accountpool.Account, error) {
	return post[accountpool.Account](ctx, c, path("accounts", name)+"/clean", nothing{})
}

func (c Client) Extend(ctx context.Context, id string, extension fleet.TrialExtension) (fleet.RuntimeStatus, error) {
	return post[fleet.RuntimeStatus](ctx, c, path("runtimes", id)+"/extend", extension)
}

func (c Client) ResumeDeletion(ctx context.Context) (fleet.Work, error) {
	return post[fleet.Work](ctx, c, "/v1/trials/resume-deletion", nothing{})
}
