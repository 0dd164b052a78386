package storage

import (
	"context"
	"time"

	"github.com/trellis-broker/trellis/internal/model"
)

// RecordEvent stores an event under a new id and the transaction's time.
func (tx *Tx) RecordEvent(event *model.Event) error {
	event.ID, event.At = model.NewID(), tx.Now
	return tx.db.Create(event).Error
}

// Events returns up to limit events, the newest first. If runtimeID is set, it returns only that runtime's.
// If before is set, it returns only events older than that one.
func (q queries) Events(ctx context.Context, runtimeID, before string, limit int) ([]*model.Event, error) {
	query := q.db.WithContext(ctx).Where(&model.Event{RuntimeID: runtimeID})
	if before != "" {
		query = query.Where("id < ?", before)
	}
	var events []*model.Event
	err := query.Order("id DESC").Limit(limit).Find(&events).Error
	return events, err
}

// PruneEvents deletes up to limit events that are older than retention, and returns how many.
func (tx *Tx) PruneEvents(retention time.Duration, limit int) (int, error) {
	result := tx.db.Exec(`DELETE FROM events WHERE id IN (SELECT id FROM events WHERE at < ? LIMIT ?)`, tx.Now.Add(-retention), limit)
	return int(result.RowsAffected), result.Error
}
