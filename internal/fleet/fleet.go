// Package fleet holds what an operator sees and does, for the admin API and the console to
// share. The JSON of its types is the admin API's, and public: add to it, never rename.
package fleet

import (
	"context"
	"errors"
	"net/http"

	"github.com/trellis-broker/trellis/internal/catalog"
	"github.com/trellis-broker/trellis/internal/clients/garden"
	"github.com/trellis-broker/trellis/internal/clients/management"
	"github.com/trellis-broker/trellis/internal/lifecycle"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/rollout"
	"github.com/trellis-broker/trellis/internal/schema"
	"github.com/trellis-broker/trellis/storage"
)

const (
	defaultPageSize = 100
	// MaxPageSize is the most that one page of any list holds.
	MaxPageSize = 1000
	// maxReason bounds what an operator writes beside a change.
	maxReason = 500
)

// Service is everything that an operator can see and do. Its methods check no role: the admin API and
// the console do. They return a *lifecycle.RefusalError for a request that is at fault.
type Service struct {
	Lifecycle  *lifecycle.Service
	Garden     *garden.Client
	Management *management.Client
	Census     *StatsCache
	Catalog    *catalog.Catalog
	Upgrades   *rollout.Service
	// Simulated means that the garden makes no clusters.
	Simulated bool
}

// Paging asks for one page of a list. A zero Limit is 100.
type Paging struct {
	// Cursor is the NextCursor of the page before.
	Cursor string
	Limit  int
}

func (p Paging) size() (int, error) {
	switch {
	case !model.Storable(p.Cursor):
		return 0, invalid("cursor must be the next_cursor of the page before")
	case p.Limit < 0 || p.Limit > MaxPageSize:
		return 0, invalid("limit must be a number from 1 to %d", MaxPageSize)
	case p.Limit == 0:
		return defaultPageSize, nil
	}
	return p.Limit, nil
}

// find also takes a runtime id, which is all that a Shoot or a Secret tells an operator for sure.
// That comes first: a platform chooses instance ids, and could choose another runtime's id.
func (d *Service) find(ctx context.Context, id string) (instance *model.Instance, err error) {
	if err = storage.ErrNotFound; model.Storable(id) {
		if instance, err = d.Lifecycle.Store.Runtime(ctx, id); errors.Is(err, storage.ErrNotFound) {
			instance, err = d.Lifecycle.Store.Instance(ctx, id)
		}
	}
	if errors.Is(err, storage.ErrNotFound) {
		return nil, lifecycle.Refuse(lifecycle.NotFound, "no runtime has the instance id or runtime id %q; `trellis runtimes list` shows them", id)
	}
	return instance, err
}

// runtimeID is find for a filter, which may be empty.
func (d *Service) runtimeID(ctx context.Context, id string) (string, error) {
	if id == "" {
		return "", nil
	}
	instance, err := d.find(ctx, id)
	if err != nil {
		return "", err
	}
	return instance.RuntimeID, nil
}

func invalid(format string, args ...any) error {
	return lifecycle.Refuse(lifecycle.Invalid, format, args...)
}

// Status returns the HTTP status with which the admin port answers a refusal.
func Status(refusal *lifecycle.RefusalError) int {
	switch refusal.Reason {
	case lifecycle.NotFound, lifecycle.Gone:
		return http.StatusNotFound
	case lifecycle.Busy, lifecycle.Conflict:
		return http.StatusConflict
	case lifecycle.Impossible, lifecycle.StaleMaintenance:
		return http.StatusUnprocessableEntity
	case lifecycle.Unreachable:
		return http.StatusServiceUnavailable
	}
	return http.StatusBadRequest
}

// fromGarden passes on the garden's answer to something that was asked of it for the operator.
func fromGarden(what string, err error) error {
	if _, down := errors.AsType[*garden.UnreachableError](err); down {
		return lifecycle.Refuse(lifecycle.Unreachable, "%v", err)
	} else if err != nil {
		return lifecycle.Refuse(lifecycle.Impossible, "%s is refused: %v", what, err)
	}
	return nil
}

func checkReason(reason string) error {
	if len(reason) > maxReason || !model.Storable(reason) {
		return invalid("the reason must be text of at most %d bytes", maxReason)
	}
	return nil
}

// oneOf refuses a filter's value that nothing can have, since it is surely a slip.
func oneOf[T ~string](name string, value T, allowed []T) error {
	names := make([]string, len(allowed))
	for i, word := range allowed {
		if names[i] = string(word); value == word {
			return nil
		}
	}
	if value == "" {
		return nil
	}
	return invalid("%s %s is not known%s", name, schema.Quote(string(value)), schema.Alternatives(string(value), names))
}
