package operator

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"

	"github.com/trellis-broker/trellis/internal/garden"
	"github.com/trellis-broker/trellis/internal/label"
	"github.com/trellis-broker/trellis/internal/lifecycle"
	"github.com/trellis-broker/trellis/internal/management"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/shoot"
	"github.com/trellis-broker/trellis/storage"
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

// DriftReport is every difference that was found. A runtime with a running operation is passed over.
type DriftReport struct {
	CheckedAt time.Time `json:"checked_at"`
	Shoots    int       `json:"shoots"`
	Runtimes  int       `json:"runtimes"`
	Findings  []Finding `json:"findings"`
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

// survey is a drift report in the making.
type survey struct {
	*Desk
	report DriftReport
	// whole has the runtimes whose Shoot was listed and is as it should be.
	whole map[string]bool
}

// Drift compares the garden and the management cluster with the database. It changes nothing.
func (d *Desk) Drift(ctx context.Context) (DriftReport, error) {
	s := &survey{Desk: d, report: DriftReport{CheckedAt: time.Now().UTC(), Findings: []Finding{}}, whole: map[string]bool{}}
	var stored error
	listed := d.Garden.ListShoots(ctx, func(shoots []gardener.Shoot) error {
		stored = s.lookAtShoots(ctx, shoots)
		return stored
	})
	if err := cmp.Or(stored, fromGarden("the list of Shoots", listed)); err != nil {
		return DriftReport{}, err
	}
	for _, look := range []func(context.Context) error{s.lookAtSecrets, s.lookAtInstances} {
		if err := look(ctx); err != nil {
			return DriftReport{}, err
		}
	}
	return s.report, nil
}

func (s *survey) lookAtShoots(ctx context.Context, shoots []gardener.Shoot) error {
	var runtimeIDs []string
	for i := range shoots {
		runtimeIDs = append(runtimeIDs, shoots[i].Labels[label.RuntimeID])
	}
	instances, err := s.instances(ctx, runtimeIDs)
	if err != nil {
		return err
	}
	s.report.Shoots += len(shoots)
	for i, runtimeID := range runtimeIDs {
		live := &shoots[i]
		switch instance := instances[runtimeID]; {
		case instance == nil:
			s.add(finding(UnknownShoot, live.Annotations[label.InstanceID], runtimeID, live.Name, "it has our labels, and the database has no such runtime"))
		case instance.ShootName != live.Name:
			s.add(finding(UnknownShoot, instance.ID, runtimeID, live.Name, "it has the labels of a runtime whose Shoot is "+instance.ShootName))
		case instance.State == model.Deleted:
			leftover := finding(UnknownShoot, instance.ID, runtimeID, live.Name, "its instance is deleted")
			leftover.Remedy = "the broker is deleting it; the runtime's skipped steps say what stands in the way"
			s.add(leftover)
		default:
			s.whole[runtimeID] = live.DeletionTimestamp == nil && len(shoot.Deviations(live, instance)) == 0
		}
	}
	return nil
}

func (s *survey) lookAtSecrets(ctx context.Context) error {
	runtimeIDs, err := s.Management.WatchedRuntimes()
	if err != nil {
		return refuse(lifecycle.Unreachable, "the management cluster cannot be reached: %v", err)
	}
	slices.Sort(runtimeIDs)
	for batch := range slices.Chunk(runtimeIDs, MaxPageSize) {
		instances, err := s.instances(ctx, batch)
		if err != nil {
			return err
		}
		for _, runtimeID := range batch {
			if instances[runtimeID] == nil {
				s.add(finding(UnknownSecret, "", runtimeID, management.SecretName(runtimeID), "it has our labels, and the database has no such runtime"))
			}
		}
	}
	return nil
}

func (s *survey) lookAtInstances(ctx context.Context) error {
	for page := (storage.Page{Size: MaxPageSize}); ; {
		instances, err := s.Service.Store.Instances(ctx, page)
		if err != nil || len(instances) == 0 {
			return err
		}
		s.report.Runtimes += len(instances)
		page.After = instances[len(instances)-1].RuntimeID
		for _, instance := range instances {
			if err := s.lookAtInstance(ctx, instance); err != nil {
				return err
			}
		}
	}
}

// lookAtInstance takes a second look at a suspect, since the listing and the rows are not of one moment.
func (s *survey) lookAtInstance(ctx context.Context, instance *model.Instance) error {
	if instance.Busy() {
		return nil
	}
	findings := s.secretDrift(instance)
	if !s.whole[instance.RuntimeID] {
		more, err := s.shootDrift(ctx, instance)
		if err != nil {
			return err
		}
		findings = append(more, findings...)
	}
	if len(findings) == 0 {
		return nil
	}
	now, err := s.Service.Store.Runtime(ctx, instance.RuntimeID)
	if err == nil && !now.Busy() && now.LatestOperationID == instance.LatestOperationID {
		s.add(findings...)
	}
	return err
}

func (s *survey) add(findings ...Finding) {
	s.report.Findings = append(s.report.Findings, findings...)
}

func (d *Desk) shootDrift(ctx context.Context, instance *model.Instance) ([]Finding, error) {
	one := func(kind DriftKind, detail string) []Finding {
		return []Finding{finding(kind, instance.ID, instance.RuntimeID, instance.ShootName, detail)}
	}
	live, err := d.Garden.ShootOf(ctx, instance)
	switch {
	case errors.Is(err, garden.ErrGone) && instance.Notes.ShootUID == "":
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
	found[0].Deviations, found[0].Repairable = deviations, instance.State == model.Ready && len(mendable(deviations)) > 0
	if !found[0].Repairable {
		found[0].Remedy = "no repair can set this back; have the customer ask for what the Shoot has, or mend it by hand"
	}
	return found, nil
}

func (d *Desk) secretDrift(instance *model.Instance) []Finding {
	one := func(kind DriftKind, detail string) []Finding {
		return []Finding{finding(kind, instance.ID, instance.RuntimeID, management.SecretName(instance.RuntimeID), detail)}
	}
	notes := instance.Notes
	switch {
	case !instance.Usable():
	case d.Management.WatchedSecret(instance.RuntimeID).Damaged:
		return one(MissingSecret, "the Secret is missing, or lacks its kubeconfig or a label")
	case time.Since(notes.KubeconfigRenewAt) > renewalSlack || time.Now().After(notes.KubeconfigExpiresAt):
		return one(StaleSecret, "its renewal is overdue; the kubeconfig's expiry is "+notes.KubeconfigExpiresAt.UTC().Format(time.RFC3339))
	}
	return nil
}
