package broker

import (
	"context"

	"github.com/pivotal-cf/brokerapi/v10/domain"
)

// Deprovision serves DELETE on an instance.
func (b *broker) Deprovision(
	ctx context.Context, _ string, _ domain.DeprovisionDetails, async bool,
) (domain.DeprovisionServiceSpec, error) {
	none := domain.DeprovisionServiceSpec{}
	if !async {
		return none, b.libraryError(ctx, errAsyncRequired)
	}
	path, err := pathOf(ctx)
	if err != nil {
		return none, b.libraryError(ctx, err)
	}
	accepted, err := b.service.Deprovision(ctx, path.instance, callerFrom(ctx))
	if err != nil {
		return none, b.libraryError(ctx, err)
	}
	return domain.DeprovisionServiceSpec{IsAsync: true, OperationData: accepted.OperationID}, nil
}
