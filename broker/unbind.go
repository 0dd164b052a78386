package broker

import (
	"context"

	"github.com/pivotal-cf/brokerapi/v10/domain"
)

// Unbind serves DELETE on a binding. It is always synchronous.
func (b *broker) Unbind(ctx context.Context, _, _ string, _ domain.UnbindDetails, _ bool) (domain.UnbindSpec, error) {
	path, err := pathOf(ctx)
	if err == nil {
		err = b.service.Unbind(ctx, path.instance, path.bindingID, callerFrom(ctx))
	}
	if err != nil {
		return domain.UnbindSpec{}, b.libraryError(ctx, err)
	}
	return domain.UnbindSpec{}, nil
}
