package storage

import (
	"crypto/rand"
	"errors"
	"sync/atomic"
	"time"

	"github.com/trellis-broker/trellis/internal/model"
)

// ErrLeaseLost means that another worker has taken the runtime over.
var ErrLeaseLost = errors.New("another worker has taken over the runtime's lease")

// lease says who works on a runtime, and when it next needs a worker. DueAt is always set while there
// is work to do, so EnqueueDue finds a runtime whose job or worker has been lost.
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
	pauseTotal       time.Duration
	allowed          atomic.Int32
}

// PauseTotal returns the length of all pauses and database outages up to when the lease was taken.
func (l *Lease) PauseTotal() time.Duration { return l.pauseTotal }

// Allowed returns what work was allowed when the lease was last renewed.
func (l *Lease) Allowed() AllowedWork { return AllowedWork(l.allowed.Load()) }

// Paused reports whether work was paused when the lease was last renewed.
func (l *Lease) Paused() bool { return l.Allowed() != AllWork }

// Acquire takes the lease of a runtime that Enqueue has marked. It returns nil in four cases:
//   - the runtime is not marked;
//   - another worker holds the lease, and will enqueue the runtime again when it is done;
//   - work is paused, and the pause spares nothing;
//   - a newer release has migrated the database, and does the work from then on.
func (tx *Tx) Acquire(runtimeID string, duration time.Duration) (*Lease, error) {
	token, until := rand.Text(), tx.Now.Add(duration)
	var rows []struct {
		Total   time.Duration
		Allowed int32
	}
	err := tx.db.Raw(`
		UPDATE leases SET token = ?, held_until = ?, due_at = ?, woken = FALSE
		WHERE runtime_id = ? AND woken AND (held_until IS NULL OR held_until <= ?) AND `+allowedWork+` <> ?
			AND NOT EXISTS (SELECT 1 FROM schema_versions WHERE version_id > ?)
		RETURNING (SELECT ? FROM pause) AS total, `+allowedWork+` AS allowed`,
		token, until, until, runtimeID, tx.Now, NoWork, tx.schema, tx.totalWithGap()).Scan(&rows).Error
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	held := &Lease{runtimeID: runtimeID, token: token, pauseTotal: rows[0].Total}
	held.allowed.Store(rows[0].Allowed)
	return held, nil
}

// Renew extends a lease. It returns ErrLeaseLost, and so fails the transaction, if another worker
// has taken over.
func (tx *Tx) Renew(held *Lease, duration time.Duration) error {
	until := tx.Now.Add(duration)
	var rows []int32
	err := tx.db.Raw(`UPDATE leases SET held_until = ?, due_at = ? WHERE runtime_id = ? AND token = ? RETURNING `+allowedWork,
		until, until, held.runtimeID, held.token).Scan(&rows).Error
	if err != nil {
		return err
	}
	if len(rows) == 0 {
		return ErrLeaseLost
	}
	held.allowed.Store(rows[0])
	return nil
}

// Timers says when a runtime next needs a worker. A zero time means never.
type Timers struct {
	// At DueAt, the runtime is enqueued with Class.
	DueAt time.Time
	Class model.WorkClass
	// At UrgentAt, or when a watch event arrives, it moves up to UrgentClass.
	UrgentAt    time.Time
	UrgentClass model.WorkClass
	// EssentialAt replaces DueAt during a pause that spares essential work.
	EssentialAt time.Time
}

// Requeue gives a lease up, and sets the runtime's timers. If the runtime was marked while the lease was
// held, it is returned, since it needs another job.
func (tx *Tx) Requeue(held *Lease, next Timers) ([]Queued, error) {
	var rows []struct {
		Queued
		Woken bool
	}
	err := tx.db.Raw(`
		UPDATE leases SET token = '', held_until = NULL, urgent_at = ?, essential_at = ?,
			due_at = CASE WHEN woken THEN due_at ELSE ? END,
			class = CASE WHEN woken THEN class ELSE ? END,
			urgent_class = CASE WHEN woken AND class < ? THEN class ELSE ? END
		WHERE runtime_id = ? AND token = ? RETURNING runtime_id, woken, class, `+tenantOfLease,
		nullable(next.UrgentAt), nullable(next.EssentialAt), nullable(next.DueAt), next.Class, next.UrgentClass, next.UrgentClass,
		held.runtimeID, held.token).Scan(&rows).Error
	switch {
	case err != nil:
		return nil, err
	case len(rows) == 0:
		return nil, ErrLeaseLost
	case rows[0].Woken:
		return []Queued{rows[0].Queued}, nil
	}
	return nil, nil
}

func nullable(t time.Time) *time.Time {
	if t.IsZero() {
		return nil
	}
	return new(t.UTC())
}

func (tx *Tx) breakLeases() error {
	return tx.db.Exec(`
		UPDATE leases SET token = '', held_until = NULL, due_at = ?, essential_at = ?
		WHERE due_at IS NOT NULL AND (woken OR token <> '')`, tx.Now, tx.Now).Error
}
