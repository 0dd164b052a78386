package fleet

import (
	"cmp"
	"context"
	"slices"
	"time"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"

	"github.com/trellis-broker/trellis/internal/clients/management"
	"github.com/trellis-broker/trellis/internal/label"
	"github.com/trellis-broker/trellis/internal/lifecycle"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/shoot"
	"github.com/trellis-broker/trellis/storage"
)

// DriftReport is every difference that was found. A runtime with a running operation is passed over.
type DriftReport struct {
	CheckedAt time.Time `json:"checked_at"`
	Shoots    int       `json:"shoots"`
	Runtimes  int       `json:"runtimes"`
	Findings  []Finding `json:"findings"`
}

// survey is a drift report in the making.
type survey struct {
	*Service
	report DriftReport
	// whole has the runtimes whose Shoot was listed and is as it should be.
	whole map[string]bool
}

// Drift compares the garden and the management cluster with the database. It changes nothing.
func (d *Service) Drift(ctx context.Context) (DriftReport, error) {
	s := &survey{Service: d, report: DriftReport{CheckedAt: time.Now().UTC(), Findings: []Finding{}}, whole: map[string]bool{}}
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
		case instance.Status.Phase == model.PhaseDeleted:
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
		return lifecycle.Refuse(lifecycle.Unreachable, "the management cluster cannot be reached: %v", err)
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
		instances, err := s.Lifecycle.Store.Instances(ctx, page)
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
	findings := s.secretDrift(ctx, instance)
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
	now, err := s.Lifecycle.Store.Runtime(ctx, instance.RuntimeID)
	if err == nil && !now.Busy() && now.LatestOperationID == instance.LatestOperationID {
		s.add(findings...)
	}
	return err
}

func (s *survey) add(findings ...Finding) {
	s.report.Findings = append(s.report.Findings, findings...)
}
