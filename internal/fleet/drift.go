package fleet

import (
	"cmp"
	"context"
	"slices"
	"time"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"

	"github.com/trellis-broker/trellis/internal/clients/management"
	"github.com/trellis-broker/trellis/internal/drift"
	"github.com/trellis-broker/trellis/internal/label"
	"github.com/trellis-broker/trellis/internal/lookup"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/shoot"
	"github.com/trellis-broker/trellis/storage"
)

// Finding is one difference, and DriftKind its kind.
type (
	Finding   = drift.Finding
	DriftKind = drift.Kind
)

// The kinds of drift.
const (
	UnknownShoot    = drift.UnknownShoot
	MissingShoot    = drift.MissingShoot
	UnlabelledShoot = drift.UnlabelledShoot
	ChangedSpec     = drift.ChangedSpec
	UnknownSecret   = drift.UnknownSecret
	MissingSecret   = drift.MissingSecret
	StaleSecret     = drift.StaleSecret
)

// DriftReport is every difference that was found. A runtime with a running operation is passed over.
type DriftReport struct {
	CheckedAt time.Time `json:"checked_at"`
	Shoots    int       `json:"shoots"`
	Runtimes  int       `json:"runtimes"`
	Findings  []Finding `json:"findings"`
}

// driftScan is a drift report in the making.
type driftScan struct {
	*Service
	report DriftReport
	// whole has the runtimes whose Shoot was listed and is as it should be.
	whole map[string]bool
}

// Drift compares the garden and the management cluster with the database. It changes nothing.
func (s *Service) Drift(ctx context.Context) (DriftReport, error) {
	scan := &driftScan{Service: s, report: DriftReport{CheckedAt: time.Now().UTC(), Findings: []Finding{}}, whole: map[string]bool{}}
	var stored error
	listed := s.garden.ListShoots(ctx, func(shoots []gardener.Shoot) error {
		stored = scan.checkShoots(ctx, shoots)
		return stored
	})
	if err := cmp.Or(stored, lookup.GardenRefusal("the list of Shoots", listed)); err != nil {
		return DriftReport{}, err
	}
	for _, check := range []func(context.Context) error{scan.checkSecrets, scan.checkInstances} {
		if err := check(ctx); err != nil {
			return DriftReport{}, err
		}
	}
	return scan.report, nil
}

func (s *driftScan) checkShoots(ctx context.Context, shoots []gardener.Shoot) error {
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
			s.add(drift.NewFinding(UnknownShoot, live.Annotations[label.InstanceID], runtimeID, live.Name, "it has our labels, and the database has no such runtime"))
		case instance.ShootName != live.Name:
			s.add(drift.NewFinding(UnknownShoot, instance.ID, runtimeID, live.Name, "it has the labels of a runtime whose Shoot is "+instance.ShootName))
		case instance.Status.Phase == model.PhaseDeleted:
			leftover := drift.NewFinding(UnknownShoot, instance.ID, runtimeID, live.Name, "its instance is deleted")
			leftover.Remedy = "the broker is deleting it; the runtime's skipped steps say what stands in the way"
			s.add(leftover)
		default:
			s.whole[runtimeID] = live.DeletionTimestamp == nil && len(shoot.Deviations(live, instance)) == 0
		}
	}
	return nil
}

func (s *driftScan) checkSecrets(ctx context.Context) error {
	runtimeIDs, err := s.management.WatchedRuntimes()
	if err != nil {
		return model.Refuse(model.RefusedManagementUnreachable, "the management cluster cannot be reached: %v", err)
	}
	slices.Sort(runtimeIDs)
	for batch := range slices.Chunk(runtimeIDs, MaxPageSize) {
		instances, err := s.instances(ctx, batch)
		if err != nil {
			return err
		}
		for _, runtimeID := range batch {
			if instances[runtimeID] == nil {
				s.add(drift.NewFinding(UnknownSecret, "", runtimeID, management.SecretName(runtimeID), "it has our labels, and the database has no such runtime"))
			}
		}
	}
	return nil
}

func (s *driftScan) checkInstances(ctx context.Context) error {
	for page := (storage.Page{Size: MaxPageSize}); ; {
		instances, err := s.store.Instances(ctx, page)
		if err != nil || len(instances) == 0 {
			return err
		}
		s.report.Runtimes += len(instances)
		page.After = instances[len(instances)-1].RuntimeID
		for _, instance := range instances {
			if err := s.checkInstance(ctx, instance); err != nil {
				return err
			}
		}
	}
}

// checkInstance takes a second look at a suspect, since the listing and the rows are not of one moment.
func (s *driftScan) checkInstance(ctx context.Context, instance *model.Instance) error {
	if instance.Busy() {
		return nil
	}
	findings := s.drift.OfSecret(ctx, instance)
	if !s.whole[instance.RuntimeID] {
		more, err := s.drift.OfShoot(ctx, instance)
		if err != nil {
			return err
		}
		findings = append(more, findings...)
	}
	if len(findings) == 0 {
		return nil
	}
	now, err := s.store.Runtime(ctx, instance.RuntimeID)
	if err == nil && !now.Busy() && now.LatestOperationID == instance.LatestOperationID {
		s.add(findings...)
	}
	return err
}

func (s *driftScan) add(findings ...Finding) {
	s.report.Findings = append(s.report.Findings, findings...)
}
