package storage

import (
	"context"
	"strings"
	"time"

	"github.com/trellis-broker/trellis/internal/model"
)

// FleetStats counts the runtimes, and the work that is outstanding. It reads every instance.
func (s *Store) FleetStats(ctx context.Context) (stats model.FleetStats, err error) {
	err = s.Transact(ctx, func(tx *Tx) error {
		stats = model.FleetStats{At: tx.Now, PendingRetries: map[string]int{}, Rollouts: map[model.RolloutState]int{}}
		for _, count := range []func(*model.FleetStats) error{tx.countRuntimes, tx.countPendingRetries, tx.findSoonestExpiry, tx.measureQueue, tx.countRollouts} {
			if err := count(&stats); err != nil {
				return err
			}
		}
		pause, err := tx.Pause(ctx)
		if err != nil {
			return err
		}
		stopped, err := tx.DeletionStoppedAt(ctx)
		if err != nil {
			return err
		}
		stats.Paused, stats.DeletionStopped = pause.Since != nil, stopped != nil
		stats.Ledger, err = tx.Ledger(ctx)
		return err
	})
	return stats, err
}

func (tx *Tx) countRuntimes(stats *model.FleetStats) error {
	return tx.db.Raw(`
		SELECT plan_name AS plan, region, kubernetes_version AS version, state, count(*) AS runtimes,
			count(*) FILTER (WHERE ` + troubled + `) AS troubled
		FROM instances WHERE deleted_at IS NULL GROUP BY 1, 2, 3, 4`).Scan(&stats.Groups).Error
}

func (tx *Tx) countPendingRetries(stats *model.FleetStats) error {
	var rows []struct {
		Steps    string `gorm:"column:owed"`
		Runtimes int
	}
	err := tx.db.Raw(`SELECT owed, count(*) AS runtimes FROM instances WHERE ` + troubled + ` GROUP BY owed`).Scan(&rows).Error
	for _, row := range rows {
		for step := range strings.FieldsSeq(row.Steps) {
			stats.PendingRetries[step] += row.Runtimes
		}
	}
	return err
}

func (tx *Tx) countRollouts(stats *model.FleetStats) error {
	var states []model.RolloutState
	err := tx.db.Model(&model.Rollout{}).Where("finished_at IS NULL").Pluck("state", &states).Error
	for _, state := range states {
		stats.Rollouts[state]++
	}
	return err
}

func (tx *Tx) findSoonestExpiry(stats *model.FleetStats) (err error) {
	stats.SoonestExpiry, err = tx.earliest("instances", "kubeconfig_expires_at", "deleted_at IS NULL")
	return err
}

func (tx *Tx) measureQueue(stats *model.FleetStats) error {
	const waiting = "token = '' AND due_at IS NOT NULL AND (woken OR due_at <= ?)"
	if err := tx.db.Model(&lease{}).Where(waiting, tx.Now).Count(&stats.Queued).Error; err != nil {
		return err
	}
	// A runtime waits from when it was woken, or from when it fell due with no replica there to wake it.
	for column, condition := range map[string]string{"woken_at": "woken AND token = ''", "due_at": "NOT woken"} {
		since, err := tx.earliest("leases", column, condition)
		if err != nil {
			return err
		}
		if !since.IsZero() {
			stats.QueueAge = max(stats.QueueAge, tx.Now.Sub(since))
		}
	}
	return nil
}

// earliest stands in for min(), whose result SQLite's driver does not know to be a time.
func (tx *Tx) earliest(table, column, condition string) (time.Time, error) {
	var times []time.Time
	err := tx.db.Table(table).Where(condition).Where(column+" IS NOT NULL").Order(column).Limit(1).Pluck(column, &times).Error
	if err != nil || len(times) == 0 {
		return time.Time{}, err
	}
	return times[0], nil
}
