package storage

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"

	"github.com/tidwall/gjson"

	"github.com/trellis-broker/trellis/internal/model"
)

// Polls and fetches outnumber every other request by far, so their queries skip GORM and read no
// column that the answer does not need.
const (
	pollQuery = `
		SELECT i.instance_id, i.runtime_id, i.platform, i.shoot_name, i.provisioned,
			o.id, o.kind, o.state, o.generation, o.error, o.reported,
			CASE WHEN o.state IN ('in progress', 'failed') THEN o.steps END,
			CASE WHEN o.state IN ('failed', 'cancelled') THEN i.notes END,
			CASE WHEN o.state IN ('failed', 'cancelled') THEN i.conditions END
		FROM instances i JOIN operations o ON o.id = i.platform_operation_id
		WHERE i.instance_id %s AND NOT i.replaced`
	fetchQuery = `
		SELECT instance_id, runtime_id, platform, shoot_name, state, provisioned, service_id, plan_id, maintenance_version,
			parameters, kubernetes_version, suspended, expired, expires_at, deletes_at
		FROM instances WHERE instance_id %s AND NOT replaced`
)

type polled struct {
	instance *model.Instance
	op       *model.Operation
}

// Poll returns as much of an instance and one of its operations as last_operation needs. If
// operationID is not one of the platform's operations on this runtime, it returns the platform's
// latest. The results are shared with other callers, and must not be changed.
func (s *Store) Poll(ctx context.Context, instanceID, operationID string) (*model.Instance, *model.Operation, error) {
	latest, err := s.polls.get(ctx, instanceID)
	if err != nil || operationID == "" || operationID == latest.op.ID {
		return latest.instance, latest.op, err
	}
	earlier, err := s.Operation(ctx, operationID)
	if errors.Is(err, ErrNotFound) || err == nil && (earlier.RuntimeID != latest.instance.RuntimeID || earlier.Caller.Origin != model.Platform) {
		return latest.instance, latest.op, nil
	}
	if err != nil {
		return nil, nil, err
	}
	instance, err := s.Runtime(ctx, earlier.RuntimeID)
	return instance, earlier, err
}

func scanPoll(rows *sql.Rows) (string, polled, error) {
	i, op := &model.Instance{}, &model.Operation{}
	var steps sql.NullString
	var details, conditions []byte
	err := rows.Scan(&i.ID, &i.RuntimeID, &i.Platform, &i.ShootName, &i.Status.Provisioned,
		&op.ID, &op.Kind, &op.State, &op.Generation, &op.Error, &op.Reported, &steps, &details, &conditions)
	op.Steps = currentStep(steps.String)
	if err == nil && conditions != nil {
		err = json.Unmarshal(conditions, &i.Status.Conditions)
	}
	if err == nil && details != nil {
		err = json.Unmarshal(details, &i.Status.Details)
		i.UpgradeStatus()
	}
	return i.ID, polled{i, op}, err
}

// currentStep picks what a description needs out of the last step. Decoding all steps would cost a tenth of a poll.
func currentStep(steps string) []model.StepRecord {
	var last gjson.Result
	gjson.Parse(steps).ForEach(func(_, step gjson.Result) bool {
		last = step
		return true
	})
	if !last.IsObject() {
		return nil
	}
	return []model.StepRecord{{
		Name:       last.Get("name").Str,
		State:      model.StepState(last.Get("state").Str),
		Reason:     model.Reason(last.Get("code").Str),
		WaitingFor: last.Get("reason").Str,
		Error:      last.Get("error").Str,
	}}
}

// Fetch returns as much of an instance as GET needs. It must not be changed.
func (s *Store) Fetch(ctx context.Context, instanceID string) (*model.Instance, error) {
	return s.fetches.get(ctx, instanceID)
}

func scanFetch(rows *sql.Rows) (string, *model.Instance, error) {
	i := &model.Instance{}
	err := rows.Scan(&i.ID, &i.RuntimeID, &i.Platform, &i.ShootName, &i.Status.Phase, &i.Status.Provisioned,
		&i.ServiceID, &i.PlanID, &i.MaintenanceVersion, (*[]byte)(&i.Parameters), &i.Listing.KubernetesVersion,
		&i.Suspended, &i.Trial.Expired, &i.Trial.ExpiresAt, &i.Trial.DeletesAt)
	return i.ID, i, err
}
