package lifecycle

import (
	"context"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/shoot"
	"github.com/trellis-broker/trellis/storage"
)

// Upgrade starts an operator's update of a locked, ready instance that raises its versions, and names
// nothing else. The caller wakes all its runtimes together, which takes their leases' locks in order.
func (s *Service) Upgrade(ctx context.Context, tx *storage.Tx, instance *model.Instance, upgrade model.Upgrade, caller model.Caller) (operationID string, err error) {
	op := model.Operation{Kind: model.Update, Caller: caller, Desired: instance.Config}
	spec := &op.Desired.Spec
	if upgrade.ToKubernetes != "" {
		spec.KubernetesVersion, op.UpdateMask = shoot.Later(spec.KubernetesVersion, upgrade.ToKubernetes), append(op.UpdateMask, model.FieldKubernetesVersion)
	}
	if upgrade.ToImage != "" {
		spec.Image.Version, op.UpdateMask = shoot.Later(spec.Image.Version, upgrade.ToImage), append(op.UpdateMask, model.FieldImageVersion)
	}
	accepted, err := s.storeOperation(ctx, tx, instance, op)
	return accepted.OperationID, err
}
