package engine

import (
	"context"
	"time"

	"github.com/riverqueue/river"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/storage"
)

// pruneJob deletes old operations, events and rollouts. River's leader queues it, so only one replica runs it.
type pruneJob struct{}

func (pruneJob) Kind() string { return "prune" }

func (e *Engine) schedulePruning(settings *river.Config) {
	river.AddWorker(settings.Workers, river.WorkFunc(e.prune))
	if retention := e.config.Retention; retention > 0 {
		settings.PeriodicJobs = append(settings.PeriodicJobs, river.NewPeriodicJob(
			river.PeriodicInterval(min(max(retention, time.Second), time.Hour)),
			func() (river.JobArgs, *river.InsertOpts) {
				return pruneJob{}, &river.InsertOpts{Queue: e.queues[model.QueueBackground].riverName}
			},
			&river.PeriodicJobOpts{RunOnStart: true}))
	}
}

func (e *Engine) prune(ctx context.Context, _ *river.Job[pruneJob]) error {
	for _, prune := range []func(*storage.Tx, time.Duration, int) (int, error){
		(*storage.Tx).PruneOperations, (*storage.Tx).PruneEvents, (*storage.Tx).PruneRollouts,
	} {
		for pruned := batchSize; pruned == batchSize && e.config.Retention > 0; {
			err := e.transact(ctx, func(_ context.Context, tx *storage.Tx) (err error) {
				pruned, err = prune(tx, e.config.Retention, batchSize)
				return err
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}
