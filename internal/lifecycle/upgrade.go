package lifecycle

import (
	"context"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/shoot"
	"github.com/trellis-broker/trellis/storage"
)

// Upgrade stores an operator's update that raises the versions of a locked, ready instance and changes nothing else.
// It does not enqueue the runtime. The caller enqueues all its runtimes in one call, which locks their leases in order.
func (s *Service) Upgrade(
	ctx context.Context, tx *storage.Tx, instance *model.Instance, upgrade model.Upgrade, caller model.Caller,
) (operationID string, err error) {
	op := model.Operation{Kind: model.Update, Class: model.WorkFleet, Caller: caller, Desired: instance.Config}
	spec := &op.Desired.Spec
	if upgrade.ToKubernetes != "" {
		spec.KubernetesVersion = shoot.MaxVersion(spec.KubernetesVersion, upgrade.ToKubernetes)
		op.UpdateMask = append(op.UpdateMask, model.FieldKubernetesVersion)
	}
	if upgrade.ToImage != "" {
		spec.Image.Version = shoot.MaxVersion(spec.Image.Version, upgrade.ToImage)
		op.UpdateMask = append(op.UpdateMask, model.FieldImageVersion)
	}
	accepted, err := s.storeOperation(ctx, tx, instance, op)
	return accepted.OperationID, err
}
