package fleet

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/trellis-broker/trellis/internal/clients/garden"
	"github.com/trellis-broker/trellis/internal/clients/management"
	"github.com/trellis-broker/trellis/internal/label"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/shoot"
)

// renewalSlack is how long after its time a Secret's renewal may be outstanding before that is drift.
const renewalSlack = 10 * time.Minute

// DriftKind is a way in which the world differs from the database.
type DriftKind string

const (
	UnknownShoot    DriftKind = "unknown-shoot"
	MissingShoot    DriftKind = "missing-shoot"
	UnlabelledShoot DriftKind = "unlabelled-shoot"
	ChangedSpec     DriftKind = "changed-spec"
	UnknownSecret   DriftKind = "unknown-secret"
	MissingSecret   DriftKind = "missing-secret"
	StaleSecret     DriftKind = "stale-secret"
)

// remedies is what the operator can do about each kind.
var remedies = map[DriftKind]string{
	UnknownShoot:    "the broker never deletes it; restore the database that knows it, or delete it by hand",
	MissingShoot:    "its data is gone, and no empty cluster is made in its place; have the instance deleted",
	UnlabelledShoot: "put the label " + label.RuntimeID + " back, with the runtime id",
	ChangedSpec:     "`trellis runtimes repair` sets the instance's values again",
	UnknownSecret:   "the broker never deletes it; restore the database that knows it, or delete it by hand",
	MissingSecret:   "`trellis runtimes repair` writes it again",
	StaleSecret:     "`trellis runtimes repair` renews it; the runtime's skipped steps say what stands in the way",
}

// Finding is one difference.
type Finding struct {
	Kind       DriftKind `json:"kind"`
	InstanceID string    `json:"instance_id,omitempty"`
	RuntimeID  string    `json:"runtime_id"`
	// Object names the Shoot or the Secret.
	Object     string            `json:"object"`
	Detail     string            `json:"detail"`
	Deviations []shoot.Deviation `json:"deviations,omitempty"`
	Remedy     string            `json:"remedy"`
	Repairable bool              `json:"repairable"`
}

func finding(kind DriftKind, instanceID, runtimeID, object, detail string) Finding {
	return Finding{
		Kind: kind, InstanceID: instanceID, RuntimeID: runtimeID, Object: object, Detail: detail,
		Remedy: remedies[kind], Repairable: kind == MissingSecret || kind == StaleSecret,
	}
}

func (d *Service) shootDrift(ctx context.Context, instance *model.Instance) ([]Finding, error) {
	one := func(kind DriftKind, detail string) []Finding {
		return []Finding{finding(kind, instance.ID, instance.RuntimeID, instance.ShootName, detail)}
	}
	live, err := d.Garden.ShootOf(ctx, instance)
	switch {
	case errors.Is(err, garden.ErrGone) && instance.Status.Details.ShootUID == "":
		return nil, nil // it never had one
	case errors.Is(err, garden.ErrGone):
		return one(MissingShoot, "the Shoot does not exist"), nil
	case errors.Is(err, garden.ErrUnlabelled):
		return one(UnlabelledShoot, "the Shoot has lost its label, so the broker does not touch it"), nil
	case err != nil:
		return nil, fromGarden("reading a Shoot", err)
	case live.DeletionTimestamp != nil:
		return one(MissingShoot, "the Shoot is being deleted, and its instance is not"), nil
	}
	deviations := shoot.Deviations(live, instance)
	if len(deviations) == 0 {
		return nil, nil
	}
	var fields []string
	for _, deviation := range deviations {
		fields = append(fields, string(deviation.Field))
	}
	found := one(ChangedSpec, "the Shoot differs in "+strings.Join(fields, ", "))
	found[0].Deviations, found[0].Repairable = deviations, instance.Status.Phase == model.PhaseReady && len(mendable(deviations)) > 0
	if !found[0].Repairable {
		found[0].Remedy = "no repair can set this back; have the customer ask for what the Shoot has, or mend it by hand"
	}
	return found, nil
}

func (d *Service) secretDrift(ctx context.Context, instance *model.Instance) []Finding {
	one := func(kind DriftKind, detail string) []Finding {
		return []Finding{finding(kind, instance.ID, instance.RuntimeID, management.SecretName(instance.RuntimeID), detail)}
	}
	notes := instance.Status.Details
	watchLags := func() bool {
		return time.Since(notes.KubeconfigWrittenAt) < time.Minute && d.Management.HasSecret(ctx, instance.RuntimeID)
	}
	switch {
	case !instance.Usable():
	case d.Management.WatchedSecret(instance.RuntimeID).Damaged && !watchLags():
		return one(MissingSecret, "the Secret is missing, or lacks its kubeconfig or a label")
	case time.Since(notes.KubeconfigRenewAt) > renewalSlack || time.Now().After(notes.KubeconfigExpiresAt):
		return one(StaleSecret, "its renewal is overdue; the kubeconfig's expiry is "+notes.KubeconfigExpiresAt.UTC().Format(time.RFC3339))
	}
	return nil
}
