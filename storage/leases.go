package storage

import (
	"crypto/rand"
	"errors"
	"sync/atomic"
	"time"

	"gorm.io/gorm"
)

// ErrLeaseLost means that another worker has taken the runtime over.
var ErrLeaseLost = errors.New("another worker has taken over the runtime's lease")

// lease says who works on a runtime, and when it next needs a worker. DueAt is always set while there
// is work to do, so WakeDue finds a runtime whose job or worker has been lost.
type lease struct {
	RuntimeID string `gorm:"primaryKey"`
	// Token fences the holder's writes; it is empty when nobody holds the lease.
	Token     string
	HeldUntil *time.Time
	// Woken is true if something has happened that no worker has seen yet.
	Woken   bool
	WokenAt *time.Time
	DueAt   *time.Time
}

// Lease is the right to work on one runtime.
type Lease struct {
	runtimeID, token string
	// pauseTotal is how long all work had been paused when the lease was taken.
	pauseTotal time.Duration
	paused     atomic.Bool
}

// PauseTotal returns how long all work had been paused, in all, when the lease was taken.
func (l *Lease) PauseTotal() time.Duration { return l.pauseTotal }

// Paused reports whether all work was paused when the lease was last renewed.
func (l *Lease) Paused() bool { return l.paused.Load() }

// Wake marks runtimes as needing a worker, and returns those that were not marked already. If no
// worker takes the lease within timeout, WakeDue returns the runtime again.
func (tx *Tx) Wake(runtimeIDs []string, timeout time.Duration) ([]string, error) {
	// Locking in one order keeps two replicas that wake the same runtimes from deadlocking.
	unmarked := tx.forUpdate().Where("runtime_id IN ? AND NOT woken", runtimeIDs).Order("runtime_id")
	return tx.wake(unmarked, timeout)
}

// WakeDue is Wake for up to limit runtimes that are due. A runtime that is marked already is returned
// only if its worker has died, or if again is true.
func (tx *Tx) WakeDue(limit int, timeout time.Duration, again bool) ([]string, error) {
	due := tx.forUpdateSkipLocked().Where("due_at <= ? AND (NOT woken OR token <> '' OR ?) AND "+working, tx.Now, again).Order("due_at").Limit(limit)
	return tx.wake(due, timeout)
}

func (tx *Tx) wake(which *gorm.DB, timeout time.Duration) ([]string, error) {
	var woken []string
	// A held lease falls due when it runs out, and no later.
	err := tx.db.Raw(`
		WITH chosen AS MATERIALIZED (?)
		UPDATE leases SET woken = TRUE, due_at = CASE WHEN held_until > ? THEN held_until ELSE ? END,
			woken_at = CASE WHEN woken THEN woken_at ELSE ? END
		WHERE runtime_id IN (SELECT runtime_id FROM chosen) RETURNING runtime_id`,
		which.Model(&lease{}).Select("runtime_id"), tx.Now, tx.Now.Add(timeout), tx.Now).Scan(&woken).Error
	return woken, err
}

// Acquire takes the lease of a runtime that Wake has marked. It returns nil in four cases:
//   - the runtime is not marked;
//   - another worker holds the lease, and will enqueue the runtime again when it is done;
//   - work is paused;
//   - a newer release has migrated the database, and does the work from then on.
func (tx *Tx) Acquire(runtimeID string, duration time.Duration) (*Lease, error) {
	token, until := rand.Text(), tx.Now.Add(duration)
	var totals []int64
	err := tx.db.Raw(`
		UPDATE leases SET token = ?, held_until = ?, due_at = ?, woken = FALSE
		WHERE runtime_id = ? AND woken AND (held_until IS NULL OR held_until <= ?) AND `+working+`
			AND NOT EXISTS (SELECT 1 FROM schema_versions WHERE version_id > ?)
		RETURNING (SELECT total FROM pause)`,
		token, until, until, runtimeID, tx.Now, tx.schema).Scan(&totals).Error
	if err != nil || len(totals) == 0 {
		return nil, err
	}
	return &Lease{runtimeID: runtimeID, token: token, pauseTotal: time.Duration(totals[0])}, nil
}

// Renew extends a lease. It returns ErrLeaseLost, and so fails the transaction, if another worker
// has taken over.
func (tx *Tx) Renew(held *Lease, duration time.Duration) error {
	until := tx.Now.Add(duration)
	var rows []bool
	err := tx.db.Raw(`UPDATE leases SET held_until = ?, due_at = ? WHERE runtime_id = ? AND token = ? RETURNING `+working,
		until, until, held.runtimeID, held.token).Scan(&rows).Error
	if err != nil {
		return err
	}
	if len(rows) == 0 {
		return ErrLeaseLost
	}
	held.paused.Store(!rows[0])
	return nil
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
