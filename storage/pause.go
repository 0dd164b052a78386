package storage

import (
	"context"

	"github.com/trellis-broker/trellis/internal/model"
)

// working is true in SQL unless an operator has paused all work.
const working = "(SELECT since FROM pause) IS NULL"

// Pause says whether work is paused.
func (q queries) Pause(ctx context.Context) (*model.Pause, error) {
	return take[model.Pause](q.db.WithContext(ctx).Table("pause"))
}

// BeginPause stops workers from starting any step. It reports false if work was paused already.
func (tx *Tx) BeginPause(by, reason string) (bool, error) {
	result := tx.db.Exec(`UPDATE pause SET since = ?, paused_by = ?, reason = ? WHERE since IS NULL`, tx.Now, by, reason)
	return result.RowsAffected > 0, result.Error
}

// EndPause resumes work. It reports false if work was not paused.
func (tx *Tx) EndPause() (bool, error) {
	pause, err := take[model.Pause](tx.forUpdate().Table("pause"))
	if err != nil || pause.Since == nil {
		return false, err
	}
	total := pause.Total + max(0, tx.Now.Sub(*pause.Since))
	if err := tx.db.Exec(`UPDATE pause SET since = NULL, paused_by = '', reason = '', total = ?`, int64(total)).Error; err != nil {
		return false, err
	}
	// Jobs are dropped during a pause, so the runtimes that were enqueued meanwhile become due now.
	dropped := tx.forUpdateSkipLocked().Model(&lease{}).Select("runtime_id").Where("woken AND token = ''")
	return true, tx.db.Exec(`UPDATE leases SET woken = FALSE, due_at = ? WHERE runtime_id IN (?)`, tx.Now, dropped).Error
}
