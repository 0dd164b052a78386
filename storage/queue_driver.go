package storage

import (
	"context"
	"database/sql"

	"github.com/riverqueue/river/riverdriver"
)

// queueDriver finds no jobs during an outage. Otherwise River would ask, and log an error, several times a second.
type queueDriver struct {
	riverdriver.Driver[*sql.Tx]
	store *Store
}

func (d queueDriver) GetExecutor() riverdriver.Executor {
	return queueExecutor{d.Driver.GetExecutor(), d.store}
}

type queueExecutor struct {
	riverdriver.Executor
	store *Store
}

func (e queueExecutor) JobGetAvailable(
	ctx context.Context, params *riverdriver.JobGetAvailableParams,
) (*riverdriver.JobGetAvailableResult, error) {
	if e.store.outage.current.Load() != nil {
		return &riverdriver.JobGetAvailableResult{}, nil //nolint:nilerr // Monitor reports the outage
	}
	return e.Executor.JobGetAvailable(ctx, params)
}
