package storage_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/internal/testenv"
	"github.com/trellis-broker/trellis/storage"
)

// after runs work as if the database's clock were that much further on.
func after[T any](d db, later time.Duration, work func(*storage.Tx) (T, error)) (result T) {
	d.t.Helper()
	d.must(func(tx *storage.Tx) (err error) {
		tx.Now = tx.Now.Add(later)
		result, err = work(tx)
		return err
	})
	return result
}

func (d db) wake(id string) []string {
	return after(d, 0, func(tx *storage.Tx) ([]string, error) { return tx.Wake([]string{id, "unknown"}, time.Minute) })
}

func (d db) due(later time.Duration) []string {
	return after(d, later, func(tx *storage.Tx) ([]string, error) { return tx.WakeDue(10, time.Minute, true) })
}

func (d db) acquire(id string, later time.Duration) *storage.Lease {
	return after(d, later, func(tx *storage.Tx) (*storage.Lease, error) { return tx.Acquire(id, time.Minute) })
}

func (d db) release(held *storage.Lease, due time.Time) (woken bool) {
	return after(d, 0, func(tx *storage.Tx) (bool, error) { return tx.Release(held, due) })
}

func TestAWakeUpDuringARunIsKept(t *testing.T) {
	onBoth(t, func(t *testing.T, d db) {
		instance, _ := d.seed("one")
		id := instance.RuntimeID
		assert.Nil(t, d.acquire(id, 0), "nothing has happened")
		assert.Equal(t, []string{id}, d.wake(id))
		assert.Empty(t, d.wake(id), "one job is enough")

		held := d.acquire(id, 0)
		require.NotNil(t, held)
		assert.Equal(t, []string{id}, d.wake(id))
		assert.Nil(t, d.acquire(id, 0), "it is held")
		assert.True(t, d.release(held, time.Time{}))
		assert.Equal(t, []string{id}, d.due(2*time.Minute), "even if the job for it is lost")

		assert.False(t, d.release(d.acquire(id, 0), time.Time{}))
		assert.Empty(t, d.due(24*time.Hour))
	})
}

func TestATimerFiresAtItsTimeAndNoSooner(t *testing.T) {
	onBoth(t, func(t *testing.T, d db) {
		instance, _ := d.seed("one")
		d.wake(instance.RuntimeID)
		d.release(d.acquire(instance.RuntimeID, 0), time.Now().In(time.FixedZone("west", -8*3600)).Add(time.Hour))
		assert.Empty(t, d.due(59*time.Minute))
		assert.Len(t, d.due(61*time.Minute), 1)
	})
}

func TestAWorkerThatLostItsLeaseCannotWrite(t *testing.T) {
	onBoth(t, func(t *testing.T, d db) {
		instance, _ := d.seed("one")
		d.wake(instance.RuntimeID)
		frozen := d.acquire(instance.RuntimeID, 0)
		assert.Empty(t, d.due(30*time.Second))
		assert.Len(t, d.due(61*time.Second), 1)
		successor := d.acquire(instance.RuntimeID, 61*time.Second)
		require.NotNil(t, successor)

		assert.ErrorIs(t, d.try(func(tx *storage.Tx) error { return tx.Renew(frozen, time.Minute) }), storage.ErrLeaseLost)
		assert.ErrorIs(t, d.try(func(tx *storage.Tx) error { _, err := tx.Release(frozen, time.Time{}); return err }), storage.ErrLeaseLost)
		d.must(func(tx *storage.Tx) error { return tx.Renew(successor, time.Minute) })
	})
}

func TestInABacklogADeadWorkersRuntimeIsEnqueuedAgainLongBeforeAWaitingOne(t *testing.T) {
	onBoth(t, func(t *testing.T, d db) {
		queued, _ := d.seed("queued")
		orphan, _ := d.seed("orphan")
		d.wake(queued.RuntimeID)
		d.wake(orphan.RuntimeID)
		d.acquire(orphan.RuntimeID, 0)
		d.wake(orphan.RuntimeID) // whose job finds the lease held, and is dropped
		dueInBacklog := func(tx *storage.Tx) ([]string, error) { return tx.WakeDue(10, time.Hour, false) }
		assert.Equal(t, []string{orphan.RuntimeID}, after(d, 2*time.Minute, dueInBacklog))
		assert.Equal(t, []string{queued.RuntimeID}, after(d, 7*time.Minute, dueInBacklog), "a backlog may never end")
	})
}

func TestReopeningSQLiteFreesTheDeadProcessesLeases(t *testing.T) {
	url := testenv.SQLite(t)
	d := open(t, url)
	instance, _ := d.seed("one")
	d.wake(instance.RuntimeID)
	require.NotNil(t, d.acquire(instance.RuntimeID, 0))
	require.NoError(t, d.Close())

	d = open(t, url)
	assert.Len(t, d.due(0), 1)
	assert.NotNil(t, d.acquire(instance.RuntimeID, 0))
}
