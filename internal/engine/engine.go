package engine

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/riverqueue/river"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/storage"
)

const (
	// defaultLease is how long a dead worker's runtime waits for another.
	defaultLease = 10 * time.Second
	// drainTime is how long running steps may take to finish when the engine stops.
	drainTime = 5 * time.Second
)

// Config says what an Engine runs.
type Config struct {
	Flows map[model.Kind]Flow
	// BackgroundTasks run in this order.
	BackgroundTasks []BackgroundTask
	// Workers is how many runtimes are advanced at once. With none the engine only queues work.
	Workers int
	// Timings overrides, by step name, the interval or limit that a step asks for. Zero overrides nothing.
	Timings map[string]Timing
	// Retention is how long finished operations and events are kept. Zero is for ever.
	Retention time.Duration
	// Lease defaults to ten seconds, and is renewed while a step runs.
	Lease  time.Duration
	Logger *slog.Logger
	// Observer may be nil.
	Observer Observer
}

// Engine is the worker pool.
type Engine struct {
	config Config
	store  *storage.Store
	queue  *river.Client[*sql.Tx]
	events eventBuffer
	// enqueueBusy and resync hold requests for the methods of those names.
	enqueueBusy, resync signal
	stopping            atomic.Bool
	// backlogAt is when a worker last took a job that had waited long, in Unix seconds.
	backlogAt atomic.Int64
	working   atomic.Int64
	paused    atomic.Bool
}

// New returns an engine that does nothing until it is Run.
func New(store *storage.Store, config Config) (*Engine, error) {
	if config.Lease == 0 {
		config.Lease = defaultLease
	}
	if config.Observer == nil {
		config.Observer = noObserver{}
	}
	e := &Engine{
		config: config, store: store, enqueueBusy: newSignal(), resync: newSignal(),
		events: eventBuffer{always: map[string]bool{}, arrived: newSignal()},
	}
	queue := &river.Config{
		Logger:        slog.New(warnings{config.Logger.Handler()}),
		FetchCooldown: 5 * time.Millisecond,
		// River drops a notification that follows another closely; the poll bounds what that costs.
		FetchPollInterval: 200 * time.Millisecond,
		// The sweeper enqueues a runtime whose job was lost, so a job is never retried or kept.
		MaxAttempts:                 1,
		JobTimeout:                  5 * time.Minute,
		RescueStuckJobsAfter:        10 * time.Minute,
		CompletedJobRetentionPeriod: time.Second,
		DiscardedJobRetentionPeriod: time.Minute,
		SoftStopTimeout:             drainTime,
	}
	if config.Workers > 0 {
		queue.Queues = map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: config.Workers}}
		queue.Workers = river.NewWorkers()
		river.AddWorker(queue.Workers, river.WorkFunc(e.work))
		e.schedulePruning(queue)
	}
	var err error
	e.queue, err = river.NewClient(store.QueueDriver(), queue)
	return e, err
}

// Run works until ctx ends, then lets running steps finish and hands their runtimes over.
func (e *Engine) Run(ctx context.Context) error {
	var loops sync.WaitGroup
	defer loops.Wait()
	if e.config.Workers > 0 {
		context.AfterFunc(ctx, func() { e.stopping.Store(true) })
		if err := e.queue.Start(ctx); err != nil && ctx.Err() == nil {
			return fmt.Errorf("starting the workers: %w", err)
		}
		loops.Go(func() { <-e.queue.Stopped() })
		loops.Go(func() { e.sweep(ctx) })
		loops.Go(func() { e.watchSchema(ctx) })
	}
	loops.Go(func() { e.runResyncs(ctx) })
	loops.Go(func() { e.watchPause(ctx) })
	e.flushEvents(ctx)
	return nil
}

// Position returns a step's place in its flow, counted from one, and the flow's length.
func (e *Engine) Position(kind model.Kind, step string) (place, of int) {
	flow := e.config.Flows[kind]
	return flow.index(step) + 1, len(flow)
}

// Steps returns the names of a flow's steps, in order.
func (e *Engine) Steps(kind model.Kind) (names []string) {
	for _, step := range e.config.Flows[kind] {
		names = append(names, step.Name())
	}
	return names
}

// reconcileJob asks for a runtime to be reconciled. Its kind and field are stored, so they never change.
type reconcileJob struct {
	RuntimeID string `json:"runtime_id"`
}

func (reconcileJob) Kind() string { return "advance" }

func (e *Engine) work(ctx context.Context, job *river.Job[reconcileJob]) error {
	e.working.Add(1)
	defer e.working.Add(-1)
	if time.Since(job.CreatedAt) > e.config.Lease/2 {
		e.backlogAt.Store(time.Now().Unix())
	}
	err := (&reconciler{Engine: e, runtimeID: job.Args.RuntimeID}).reconcile(ctx)
	if err != nil && !errors.Is(err, context.Canceled) {
		e.config.Logger.Warn("a worker could not record its work; the runtime will be taken up again",
			"runtime", job.Args.RuntimeID, "error", err)
	}
	return nil
}

// warnings keeps River's running commentary out of the log.
type warnings struct{ slog.Handler }

func (w warnings) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && w.Handler.Enabled(ctx, level)
}
