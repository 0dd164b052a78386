package storage

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"

	"github.com/trellis-broker/trellis/internal/model"
)

// Polls outnumber every other request by far, so this one query skips GORM and reads no column
// that the answer does not need. The operation asked for counts only if it is this runtime's and
// the platform's; otherwise the platform's latest stands in.
const pollQuery = `
	SELECT i.runtime_id, i.shoot_name, i.state, i.provisioned, o.kind, o.state, o.generation, o.error,
		CASE WHEN o.state = 'in progress' THEN o.steps END, CASE WHEN o.state = 'failed' THEN i.notes END
	FROM instances i JOIN operations o ON o.id = CASE WHEN $2 = i.platform_operation_id THEN $2 ELSE COALESCE(
		(SELECT id FROM operations WHERE id = $2 AND runtime_id = i.runtime_id AND origin = 'platform'),
		i.platform_operation_id) END
	WHERE i.instance_id = $1 AND NOT i.replaced`

// Poll returns as much of an instance and one of its operations as last_operation needs.
func (s *Store) Poll(ctx context.Context, instanceID, operationID string) (*model.Instance, *model.Operation, error) {
	i, op := &model.Instance{ID: instanceID}, &model.Operation{}
	var steps, notes []byte
	err := s.sql.QueryRowContext(ctx, pollQuery, instanceID, operationID).Scan(
		&i.RuntimeID, &i.ShootName, &i.State, &i.Provisioned, &op.Kind, &op.State, &op.Generation, &op.Error, &steps, &notes)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil, ErrNotFound
	}
	if err == nil && steps != nil {
		err = json.Unmarshal(steps, &op.Steps)
	}
	if err == nil && notes != nil {
		err = json.Unmarshal(notes, &i.Notes)
	}
	return i, op, err
}
