package storage

import (
	"crypto/rand"
	"errors"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

// ErrLeaseLost means that another worker has taken the runtime over.
var ErrLeaseLost = errors.New("another worker has taken over the runtime's lease")

// lease says who works on a runtime and when it next needs a worker. While work is outstanding
// DueAt is always set, so a job or a worker that vanishes is made up for by WakeDue.
type lease struct {
	RuntimeID string `gorm:"primaryKey"`
	// Token fences the holder's writes; it is empty when nobody holds the lease.
	Token     string
	HeldUntil *time.Time
	// Woken means that something has happened which no worker has looked at yet.
	Woken bool
	DueAt *time.Time
}

// Lease is the right to work on one runtime.
type Lease struct{ runtimeID, token string }

// Wake marks runtimes as needing a worker, and returns those that were not marked already. Should
// no worker come, they fall due after patience.
func (tx *Tx) Wake(runtimeIDs []string, patience time.Duration) ([]string, error) {
	// Locking in one order keeps two replicas that wake the same runtimes from deadlocking.
	asleep := tx.forUpdate().Where("runtime_id IN ? AND NOT woken", runtimeIDs).Order("runtime_id")
	return tx.wake(asleep, patience)
}

// WakeDue is Wake for up to limit runtimes whose time has come. With again, that includes those
// which are marked already and have seen no worker. One whose worker has died always counts.
func (tx *Tx) WakeDue(limit int, patience time.Duration, again bool) ([]string, error) {
	due := tx.db.Clauses(clause.Locking{Strength: "NO KEY UPDATE", Options: clause.LockingOptionsSkipLocked}).
		Where("due_at <= ? AND (NOT woken OR token <> '' OR ?)", tx.Now, again).Order("due_at").Limit(limit)
	return tx.wake(due, patience)
}

func (tx *Tx) wake(which *gorm.DB, patience time.Duration) ([]string, error) {
	var woken []string
	// A held lease falls due when it runs out, and no later.
	err := tx.db.Raw(`
		WITH chosen AS MATERIALIZED (?)
		UPDATE leases SET woken = TRUE, due_at = CASE WHEN held_until > ? THEN held_until ELSE ? END
		WHERE runtime_id IN (SELECT runtime_id FROM chosen) RETURNING runtime_id`,
		which.Model(&lease{}).Select("runtime_id"), tx.Now, tx.Now.Add(patience)).Scan(&woken).Error
	return woken, err
}

// Acquire takes the lease of a runtime that has been woken. It returns nil if there is nothing
// to look at, or if another worker holds the lease and will look when it is done. It also
// returns nil once a newer release has migrated the database: this one would drop what it does not know.
func (tx *Tx) Acquire(runtimeID string, term time.Duration) (*Lease, error) {
	held, until := &Lease{runtimeID, rand.Text()}, tx.Now.Add(term)
	result := tx.db.Exec(`
		UPDATE leases SET token = ?, held_until = ?, due_at = ?, woken = FALSE
		WHERE runtime_id = ? AND woken AND (held_until IS NULL OR held_until <= ?)
			AND NOT EXISTS (SELECT 1 FROM schema_versions WHERE version_id > ?)`,
		held.token, until, until, runtimeID, tx.Now, tx.schema)
	if result.Error != nil || result.RowsAffected == 0 {
		return nil, result.Error
	}
	return held, nil
}

// Renew extends a lease. It returns ErrLeaseLost, and so fails the transaction, if another worker
// has taken over.
func (tx *Tx) Renew(held *Lease, term time.Duration) error {
	until := tx.Now.Add(term)
	result := tx.db.Exec(`UPDATE leases SET held_until = ?, due_at = ? WHERE runtime_id = ? AND token = ?`,
		until, until, held.runtimeID, held.token)
	if result.Error == nil && result.RowsAffected == 0 {
		return ErrLeaseLost
	}
	return result.Error
}

// Release gives a lease up until due, or for good if due is zero. It reports whether the runtime
// was woken meanwhile, and so needs another job.
func (tx *Tx) Release(held *Lease, due time.Time) (woken bool, err error) {
	var dueAt *time.Time
	if !due.IsZero() {
		dueAt = new(due.UTC())
	}
	var rows []bool
	err = tx.db.Raw(`
		UPDATE leases SET token = '', held_until = NULL, due_at = CASE WHEN woken THEN due_at ELSE ? END
		WHERE runtime_id = ? AND token = ? RETURNING woken`, dueAt, held.runtimeID, held.token).Scan(&rows).Error
	if err != nil {
		return false, err
	}
	if len(rows) == 0 {
		return false, ErrLeaseLost
	}
	return rows[0], nil
}

func (tx *Tx) breakLeases() error {
	return tx.db.Exec(`UPDATE leases SET token = '', held_until = NULL, due_at = ? WHERE woken OR token <> ''`, tx.Now).Error
}
