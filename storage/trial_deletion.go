package storage

import (
	"context"
	"time"

	"github.com/trellis-broker/trellis/internal/model"
)

// circuitBreaker is the one row of the table brake. It stops the automatic deletion of trials.
type circuitBreaker struct{ StoppedAt *time.Time }

// DeletionStoppedAt returns since when automatic deletion has waited for an operator, or nil.
func (q queries) DeletionStoppedAt(ctx context.Context) (*time.Time, error) {
	state, err := take[circuitBreaker](q.db.WithContext(ctx).Table("brake"))
	if err != nil {
		return nil, err
	}
	return state.StoppedAt, nil
}

// AllowDeletion counts an automatic deletion, unless that would make more than limit in an hour.
// In that case it allows no more until ResumeDeletion. Stopped is true only for the call that hit the limit.
func (tx *Tx) AllowDeletion(limit int) (allowed, stopped bool, err error) {
	state, err := take[circuitBreaker](tx.forUpdate().Table("brake"))
	if err != nil || state.StoppedAt != nil {
		return false, false, err
	}
	if err := tx.db.Exec("DELETE FROM automatic_deletions WHERE at <= ?", tx.Now.Add(-time.Hour)).Error; err != nil {
		return false, false, err
	}
	var recent int64
	if err := tx.db.Table("automatic_deletions").Count(&recent).Error; err != nil {
		return false, false, err
	}
	if recent >= int64(limit) {
		return false, true, tx.db.Exec("UPDATE brake SET stopped_at = ?", tx.Now).Error
	}
	return true, false, tx.db.Exec("INSERT INTO automatic_deletions VALUES (?)", tx.Now).Error
}

// ResumeDeletion restarts automatic deletion, and resets the hour's count. It reports whether
// deletion was stopped, and returns the runtimes that are due.
func (tx *Tx) ResumeDeletion() (resumed bool, due []string, err error) {
	result := tx.db.Exec("UPDATE brake SET stopped_at = NULL WHERE stopped_at IS NOT NULL")
	if result.Error != nil || result.RowsAffected == 0 {
		return false, nil, result.Error
	}
	if err := tx.db.Exec("DELETE FROM automatic_deletions").Error; err != nil {
		return false, nil, err
	}
	err = tx.db.Model(&model.Instance{}).Where("trial AND deletes_at <= ?", tx.Now).Pluck("runtime_id", &due).Error
	return true, due, err
}
