package fleet

import (
	"context"
	"sync"
	"time"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/storage"
)

const (
	// restFactor is how many times as long as a census took it is then kept.
	restFactor = 20
	// longestRest keeps one stall of the database from freezing the figures for several scrapes.
	longestRest = 20 * time.Second
)

// StatsCache shares a census among scrapes and pages. However often they come, a count that takes
// up to a second keeps the database busy for a twentieth of the time, and a small fleet's is always fresh.
type StatsCache struct {
	Store *storage.Store

	mu     sync.Mutex
	census model.FleetStats
	until  time.Time
}

// Count returns a recent census, which is shared and must not be changed.
func (c *StatsCache) Count(ctx context.Context) (model.FleetStats, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if start := time.Now(); start.After(c.until) {
		census, err := c.Store.FleetStats(ctx)
		if err != nil {
			return model.FleetStats{}, err
		}
		c.census, c.until = census, time.Now().Add(min(restFactor*time.Since(start), longestRest))
	}
	return c.census, nil
}
