package storage_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/storage"
)

func TestAGapBetweenHeartbeatsCountsLikeAPause(t *testing.T) {
	onBoth(t, func(t *testing.T, d db) {
		instance, _ := d.seed("one")
		start := time.Now().UTC()
		at := func(since time.Duration, work func(*storage.Tx) error) {
			d.must(func(tx *storage.Tx) error {
				tx.Now = start.Add(since)
				return work(tx)
			})
		}
		totalAt := func(since time.Duration) (total time.Duration) {
			d.wake(instance.RuntimeID)
			at(since, func(tx *storage.Tx) error {
				held, err := tx.Acquire(instance.RuntimeID, time.Minute)
				require.NoError(t, err)
				total = held.PauseTotal()
				_, err = tx.Requeue(held, storage.Timers{})
				return err
			})
			return total
		}
		at(0, (*storage.Tx).Heartbeat)
		at(2*time.Second, (*storage.Tx).Heartbeat)
		assert.Zero(t, totalAt(3*time.Second))

		assert.Equal(t, time.Minute, totalAt(62*time.Second), "a worker can come before the next heartbeat")
		at(62*time.Second, (*storage.Tx).Heartbeat)
		assert.Equal(t, time.Minute, totalAt(63*time.Second), "it counts once")
	})
}

func TestAPauseThatSparesEssentialsFiresOnlyTheirTimers(t *testing.T) {
	onBoth(t, func(t *testing.T, d db) {
		instance, _ := d.seed("one")
		d.wake(instance.RuntimeID)
		held := d.acquire(instance.RuntimeID, 0)
		after(d, 0, func(tx *storage.Tx) ([]storage.Queued, error) {
			return tx.Requeue(held, storage.Timers{DueAt: tx.Now, EssentialAt: tx.Now.Add(time.Hour)})
		})
		pause := func(spares bool) bool {
			return after(d, 0, func(tx *storage.Tx) (bool, error) { return tx.SetPause(model.Pause{SparesEssentials: spares}) })
		}
		assert.True(t, pause(false))
		assert.Empty(t, d.due(2*time.Hour))

		assert.True(t, pause(true))
		assert.False(t, pause(true))
		assert.Empty(t, d.due(time.Minute))
		assert.Len(t, d.due(2*time.Hour), 1)
		assert.Equal(t, storage.EssentialWork, d.acquire(instance.RuntimeID, 2*time.Hour).Allowed())
	})
}
