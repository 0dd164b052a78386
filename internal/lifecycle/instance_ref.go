package lifecycle

import (
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/storage"
)

// InstanceRef is an instance id as one platform sends it. Every use case of a platform finds its instance by one.
type InstanceRef struct{ Platform, ID string }

// visible takes the result of reading the instance, and turns another platform's into one that was not found.
func (ref InstanceRef) visible(instance *model.Instance, err error) (*model.Instance, error) {
	if err == nil && instance.Platform != ref.Platform {
		return nil, storage.ErrNotFound
	}
	return instance, err
}

// lock locks the instance. If it is unknown, deleted or another platform's, the refusal has the given reason.
func (ref InstanceRef) lock(tx *storage.Tx, absent model.Reason) (*model.Instance, error) {
	instance, err := ref.visible(tx.LockInstance(ref.ID))
	return instance, checkExists(ref.ID, instance, err, absent)
}
