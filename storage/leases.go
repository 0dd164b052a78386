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

// lease says who works on a runtime and when it next needs a worker. While work is outstanding
// DueAt is always set, so a job or a worker that vanishes is made up for by WakeDue.
type lease struct {
	RuntimeID string `gorm:"primaryKey"`
	// Token fences the holder's writes; it is empty when nobody holds the lease.
	Token     string
	HeldUntil *time.Time
	// Woken means that something has happened which no worker has looked at yet.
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
	due := tx.forFree().Where("due_at <= ? AND (NOT woken OR token <> '' OR ?) AND "+working, tx.Now, again).Order("due_at").Limit(limit)
	return tx.wake(due, patience)
}

func (tx *Tx) wake(which *gorm.DB, patience time.Duration) ([]string, error) {
	var woken []string
	// A held lease falls due when it runs out, and no later.
	err := tx.db.Raw(`
		WITH chosen AS MATERIALIZED (?)
		UPDATE leases SET woken = TRUE, due_at = CASE WHEN held_until > ? THEN held_until ELSE ? END,
			woken_at = CASE WHEN woken THEN woken_at ELSE ? END
		WHERE runtime_id IN (SELECT runtime_id FROM chosen) RETURNING runtime_id`,
		which.Model(&lease{}).Select("runtime_id"), tx.Now, tx.Now.Add(patience), tx.Now).Scan(&woken).Error
	return woken, err
}

// Acquire takes the lease of a runtime that has been woken. It returns nil if there is nothing
// to look at, or if another worker holds the lease and will look when it is done. It also
// returns nil while work is paused, and once a newer release has migrated the database: this one
// would drop what it does not know.
func (tx *Tx) Acquire(runtimeID string, term time.Duration) (*Lease, error) {
	token, until := rand.Text(), tx.Now.Add(term)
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
func (tx *Tx) Renew(held *Lease, term time.Duration) error {
	until := tx.Now.Add(term)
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
