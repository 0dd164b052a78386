package lifecycle

import (
	"errors"
	"fmt"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/storage"
)

// Reason is why a request is refused. Each API maps it to a status in one place.
type Reason int

const (
	// Invalid requests are wrong in themselves.
	Invalid Reason = iota + 1
	// NotFound and Gone both mean that there is no such thing; Gone answers a deletion.
	NotFound
	Gone
	// Conflict means that the id is taken by something else.
	Conflict
	// Busy requests may work once the running operation has ended.
	Busy
	// Impossible requests are well-formed, but cannot be done to this instance.
	Impossible
	// StaleMaintenance means that the platform's copy of the catalog is out of date.
	StaleMaintenance
	// Unreachable means that a cluster that the request needs does not answer.
	Unreachable
)

// RefusalError is an error whose message is meant for the caller, and names the cause and the remedy.
type RefusalError struct {
	Reason  Reason
	Message string
}

func (r *RefusalError) Error() string { return r.Message }

// Refuse returns a *RefusalError.
func Refuse(reason Reason, format string, args ...any) error {
	return &RefusalError{reason, fmt.Sprintf(format, args...)}
}

// exists turns the absence of an instance, or its tombstone, into a refusal.
func exists(instanceID string, instance *model.Instance, err error, absent Reason) error {
	if errors.Is(err, storage.ErrNotFound) || err == nil && instance.Status.Phase == model.PhaseDeleted {
		return Refuse(absent, "there is no instance %q; check the id, or create the instance", instanceID)
	}
	return err
}

func busy(instance *model.Instance) error {
	if instance.ClusterLost() && !instance.Busy() {
		return Refuse(Busy, "the cluster of instance %q is gone or half deleted; delete the instance", instance.ID)
	}
	if !instance.Busy() {
		return Refuse(Busy, "the provisioning of instance %q failed; repeat that request, or delete the instance", instance.ID)
	}
	return Refuse(Busy, "instance %q is %s; wait until that has ended, then repeat the request", instance.ID, instance.Status.Phase)
}

// NoOperation is the refusal of an operation id that names nothing.
func NoOperation(id string) error {
	return Refuse(NotFound, "there is no operation %q; a runtime's status lists its operations", id)
}
