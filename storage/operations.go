package storage

import (
	"context"

	"github.com/trellis-broker/trellis/internal/model"
)

// Operation returns the operation that has the given id.
func (q queries) Operation(ctx context.Context, id string) (*model.Operation, error) {
	return take[model.Operation](q.db.WithContext(ctx).Where("id = ?", id))
}

// Operations returns up to limit of a runtime's operations, the newest first.
func (q queries) Operations(ctx context.Context, runtimeID string, limit int) ([]*model.Operation, error) {
	var operations []*model.Operation
	err := q.db.WithContext(ctx).Where("runtime_id = ?", runtimeID).
		Order("created_at DESC, id DESC").Limit(limit).Find(&operations).Error
	return operations, err
}

// CreateOperation stores a new operation. It returns ErrDuplicate if its runtime has an unfinished one.
func (tx *Tx) CreateOperation(op *model.Operation) error { return tx.db.Create(op).Error }

// SaveOperation stores the progress of an operation whose runtime this transaction has locked.
func (tx *Tx) SaveOperation(op *model.Operation) error {
	return tx.db.Select("state", "steps", "generation", "error", "finished_at").Updates(op).Error
}

// BusyRuntimes returns the runtimes that have an unfinished operation.
func (tx *Tx) BusyRuntimes() ([]string, error) {
	var ids []string
	err := tx.db.Model(&model.Operation{}).Where("finished_at IS NULL").Pluck("runtime_id", &ids).Error
	return ids, err
}
