// Package model holds what Trellis stores, instances and their operations, and the rules by which
// they change state. Its JSON and column names are a storage format: add to them, never rename.
package model

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
)

// ErrHibernated means that a cluster's API server is down on purpose.
var ErrHibernated = errors.New("the cluster is hibernated; this is made up for when it wakes")

// Phase sums up an instance for an operator.
type Phase string

const (
	PhaseProvisioning   Phase = "provisioning"
	PhaseReady          Phase = "ready"
	PhaseUpdating       Phase = "updating"
	PhaseMigrating      Phase = "migrating"
	PhaseDeprovisioning Phase = "deprovisioning"
	// PhaseFailed means that provisioning failed, a deletion was left half done, or the Shoot is gone.
	PhaseFailed  Phase = "failed"
	PhaseDeleted Phase = "deleted"
)

// Phases lists them all.
func Phases() []Phase {
	return []Phase{PhaseProvisioning, PhaseReady, PhaseUpdating, PhaseMigrating, PhaseDeprovisioning, PhaseFailed, PhaseDeleted}
}

// Instance is one service instance and the runtime behind it. An instance id that is used again
// after deletion gets a new Instance with a new runtime id; the old one stays as a tombstone.
type Instance struct {
	RuntimeID string `gorm:"primaryKey"`
	ID        string `gorm:"column:instance_id"`
	ShootName string
	// Replaced marks a tombstone whose instance id now belongs to a newer runtime.
	Replaced bool

	Config `gorm:"embedded"`
	Status Status `gorm:"embedded"`

	AccountClaim AccountClaim `gorm:"embedded"`
	// Suspended is true when the platform last sent context.active=false.
	Suspended bool
	Trial     TrialExpiry `gorm:"embedded"`
	// NextQuota is where a running update takes the instance, if that is another tenant or plan.
	NextQuota QuotaKey `gorm:"embedded;embeddedPrefix:next_"`

	// LatestOperationID is the newest operation of any origin, PlatformOperationID the newest that
	// OSB polls may see.
	LatestOperationID   string
	PlatformOperationID string

	// BindingsDueAt is when the first of its bindings ends, and nil while it has none.
	BindingsDueAt *time.Time
	// RenewalAskedAt is when an operator last asked for a fresh kubeconfig in the Secret.
	RenewalAskedAt *time.Time
	// Retries counts operators' retries, so that a worker can tell that its operation was cancelled
	// and taken up again while a step ran.
	Retries int
	Listing Listing `gorm:"embedded"`

	CreatedAt time.Time `gorm:"autoCreateTime:false"`
	DeletedAt *time.Time
}

// Config is what a customer asked for. An operation carries the Config that it works towards,
// which becomes the instance's when the operation succeeds.
type Config struct {
	ServiceID          string `json:"service_id"`
	PlanID             string `json:"plan_id"`
	PlanName           string `json:"plan_name"`
	MaintenanceVersion string `json:"maintenance_version,omitempty"`
	// Parameters are as the customer sent them, with no defaults added.
	Parameters json.RawMessage `json:"parameters,omitempty" gorm:"serializer:json"`
	Context    Context         `json:"context" gorm:"serializer:json"`
	Tenant     Tenant          `json:"tenant" gorm:"embedded;embeddedPrefix:tenant_"`
	Spec       Spec            `json:"spec" gorm:"serializer:json"`
}

// NewInstance returns an instance with a fresh runtime id and Shoot name.
func NewInstance(id string, now time.Time) *Instance {
	return &Instance{RuntimeID: NewID(), ID: id, ShootName: NewShootName(), CreatedAt: now}
}

// NewID returns a random id that sorts by time, which keeps inserts at the end of every index.
func NewID() string { return uuid.Must(uuid.NewV7()).String() }

// NewShootName returns a random name of ten characters, which fits beside the longest project
// name in Gardener's limit of 21.
func NewShootName() string {
	return "c" + strings.ToLower(rand.Text()[:9])
}

// Begin starts op, of which the request has set Kind, Caller and Desired, as the instance's latest.
func (i *Instance) Begin(op *Operation, now time.Time) {
	op.ID, op.RuntimeID, op.CreatedAt = NewID(), i.RuntimeID, now
	i.LatestOperationID = op.ID
	// The platform must learn of a deletion, whoever began it.
	if op.Caller.Origin == Platform || op.Kind == Deprovision {
		i.PlatformOperationID = op.ID
	}
	if op.Kind == Provision {
		i.Config = op.Desired
	}
	i.run(op)
}

// Retry takes up the instance's latest operation again, at the step where it ended.
func (i *Instance) Retry(op *Operation) {
	op.Error, op.FinishedAt, op.Resuming = "", nil, true
	i.Retries++
	i.run(op)
}

func (i *Instance) run(op *Operation) {
	op.State, i.Status.Trouble = InProgress, ""
	switch op.Kind {
	case Provision:
		i.Status.Phase = PhaseProvisioning
	case Update:
		i.Status.Phase = PhaseUpdating
		if seat := op.Desired.QuotaKey(); seat != i.QuotaKey() {
			i.NextQuota = seat
		}
	case Migrate:
		i.Status.Phase = PhaseMigrating
	case Deprovision:
		i.Status.Phase = PhaseDeprovisioning
	}
}

// Finish ends op in the given state and draws the consequences for the instance.
func (i *Instance) Finish(op *Operation, state OperationState, cause string, now time.Time) {
	op.finish(state, cause, now)
	i.Status.Trouble, i.NextQuota, i.AccountClaim.AwaitsPool = cause, QuotaKey{}, ""
	switch {
	case state != Succeeded && i.Usable():
		i.Status.Phase = PhaseReady
	case state != Succeeded:
		i.Status.Phase = PhaseFailed
	case op.Kind == Migrate:
		i.Status.Phase = PhaseReady
	case op.Kind == Deprovision:
		i.Status.Phase, i.DeletedAt = PhaseDeleted, &now
		i.Suspended, i.Trial = false, TrialExpiry{}
		i.Parameters, i.Context, i.Spec = nil, Context{}, Spec{Provider: i.Spec.Provider, Region: i.Spec.Region}
	default:
		i.Status.Phase, i.Status.Provisioned = PhaseReady, true
		i.adopt(op)
		i.Status.Details.DirtyFields = slices.DeleteFunc(i.Status.Details.DirtyFields, func(field Field) bool { return slices.Contains(op.UpdateMask, field) })
	}
}

// adopt takes over what an operation has achieved. An operator's changes versions, and nothing of the customer's.
func (i *Instance) adopt(op *Operation) {
	if op.Caller.Origin == Platform {
		i.Config = op.Desired
		return
	}
	i.Spec.KubernetesVersion, i.Spec.Image = op.Desired.Spec.KubernetesVersion, op.Desired.Spec.Image
}

// Usable reports whether the instance has a cluster whose deletion has not begun.
func (i *Instance) Usable() bool { return i.Status.Provisioned && !i.ClusterLost() }

// DeletingOrDeleted reports whether the instance is being deleted, or has been.
func (i *Instance) DeletingOrDeleted() bool {
	return i.Status.Phase == PhaseDeprovisioning || i.Status.Phase == PhaseDeleted
}

// InService reports whether the cluster is usable and meant to stay.
func (i *Instance) InService() bool { return i.Usable() && !i.DeletingOrDeleted() }

// Busy reports whether the instance has an unfinished operation.
func (i *Instance) Busy() bool {
	return i.Status.Phase != PhaseReady && i.Status.Phase != PhaseFailed && i.Status.Phase != PhaseDeleted
}

// BusyForPlatform reports whether the unfinished operation is one that the platform knows of.
func (i *Instance) BusyForPlatform() bool {
	return i.Busy() && i.LatestOperationID == i.PlatformOperationID
}
