package broker

import (
	"context"

	"github.com/pivotal-cf/brokerapi/v10/domain"
)

// Update serves PATCH on an instance.
func (b *broker) Update(
	ctx context.Context, _ string, details domain.UpdateDetails, async bool,
) (domain.UpdateServiceSpec, error) {
	none := domain.UpdateServiceSpec{}
	if !async {
		return none, b.libraryError(ctx, errAsyncRequired)
	}
	request, err := requestOf(ctx, details.RawContext, details.MaintenanceInfo, "", "")
	if err != nil {
		return none, b.libraryError(ctx, err)
	}
	request.ServiceID = details.ServiceID
	request.PlanID = details.PlanID
	request.Parameters = details.RawParameters

	accepted, err := b.service.Update(ctx, request)
	if err != nil {
		return none, b.libraryError(ctx, err)
	}
	return domain.UpdateServiceSpec{
		IsAsync:       accepted.OperationID != "",
		OperationData: accepted.OperationID,
		Metadata:      b.metadataOf(accepted.Instance),
	}, nil
}
