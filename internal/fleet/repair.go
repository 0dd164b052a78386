package fleet

import (
	"context"

	"github.com/trellis-broker/trellis/internal/lifecycle"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/shoot"
)

// Repair is what was found of one runtime, and what has been begun about it. With no findings, nothing has.
type Repair struct {
	Findings []Finding `json:"findings"`
	// Operation sets the Shoot back and writes the Secret. Renewal only writes the Secret.
	Operation *Operation `json:"operation,omitempty"`
	Renewal   *Renewal   `json:"renewal,omitempty"`
}

// Repair looks at one runtime's drift afresh, and mends what can be. It makes and deletes no Shoot.
func (d *Service) Repair(ctx context.Context, by model.Caller, id string) (Repair, error) {
	instance, err := d.find(ctx, id)
	switch {
	case err != nil:
		return Repair{}, err
	case instance.Busy():
		return Repair{}, lifecycle.Refuse(lifecycle.Busy, "instance %q is %s; wait until that has ended, or cancel it", instance.ID, instance.Status.Phase)
	case instance.Status.Phase != model.PhaseReady:
		return Repair{}, lifecycle.Refuse(lifecycle.Impossible, "instance %q is %s, which a repair does not mend", instance.ID, instance.Status.Phase)
	}
	ofShoot, err := d.shootDrift(ctx, instance)
	if err != nil {
		return Repair{}, err
	}
	ofSecret := d.secretDrift(ctx, instance)
	repair := Repair{Findings: append(append([]Finding{}, ofShoot...), ofSecret...)}
	switch {
	case len(ofShoot) > 0 && ofShoot[0].Repairable:
		accepted, err := d.Lifecycle.Repair(ctx, instance, mendable(ofShoot[0].Deviations), by)
		if err != nil {
			return Repair{}, err
		}
		op, err := d.Operation(ctx, accepted.OperationID)
		repair.Operation = &op
		return repair, err
	case len(ofShoot) > 0 && (ofShoot[0].Kind != ChangedSpec || len(ofSecret) == 0):
		return Repair{}, lifecycle.Refuse(lifecycle.Impossible, "%s; %s", ofShoot[0].Detail, ofShoot[0].Remedy)
	case len(ofSecret) > 0:
		renewal, err := d.Renew(ctx, by, instance.RuntimeID)
		repair.Renewal = &renewal
		return repair, err
	}
	return repair, nil
}

func mendable(deviations []shoot.Deviation) (fields []model.Field) {
	for _, deviation := range deviations {
		if deviation.Obstacle == "" {
			fields = append(fields, deviation.Field)
		}
	}
	return fields
}
