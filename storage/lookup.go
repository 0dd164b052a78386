package storage

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/trellis-broker/trellis/migrations"
)

const (
	// lookupQueries is how many queries of one lookup run at once; more callers share the next.
	lookupQueries = 2
	lookupBatch   = 256
	lookupTimeout = 8 * time.Second
)

// lookup reads rows by instance id, and answers callers who come together with one query: the
// round trip costs far more than the row. It caches nothing. A query begins only after all its
// callers have asked, so each reads what was committed before its call.
type lookup[T any] struct {
	store *Store
	// query has a %s for the test of the instance id. scan reads one row and its instance id.
	query string
	scan  func(*sql.Rows) (string, T, error)

	mu      sync.Mutex
	waiting []*question[T]
	running int
}

type question[T any] struct {
	id       string
	row      T
	err      error
	answered chan struct{}
}

// get returns ErrNotFound if there is no row. Callers with the same id share one, and must not change it.
func (l *lookup[T]) get(ctx context.Context, instanceID string) (row T, err error) {
	q := &question[T]{id: instanceID, answered: make(chan struct{})}
	l.mu.Lock()
	l.waiting = append(l.waiting, q)
	if l.running < lookupQueries {
		l.running++
		go l.answer()
	}
	l.mu.Unlock()
	select {
	case <-q.answered:
		return q.row, q.err
	case <-ctx.Done():
		return row, ctx.Err()
	}
}

func (l *lookup[T]) answer() {
	for questions := l.next(); len(questions) > 0; questions = l.next() {
		ids := make([]string, len(questions))
		for i, q := range questions {
			ids[i] = q.id
		}
		rows, err := l.read(ids)
		for _, q := range questions {
			var found bool
			if q.row, found = rows[q.id]; err != nil {
				q.err = err
			} else if !found {
				q.err = ErrNotFound
			}
			close(q.answered)
		}
	}
}

// next takes the callers who wait. If there are none, the goroutine that asks must end.
func (l *lookup[T]) next() (questions []*question[T]) {
	l.mu.Lock()
	defer l.mu.Unlock()
	n := min(len(l.waiting), lookupBatch)
	if questions, l.waiting = l.waiting[:n:n], l.waiting[n:]; n == 0 {
		l.running--
	}
	return questions
}

func (l *lookup[T]) read(ids []string) (map[string]T, error) {
	ctx, cancel := context.WithTimeout(context.Background(), lookupTimeout)
	defer cancel()
	rows, err := l.ask(ctx, ids)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	found := make(map[string]T, len(ids))
	for rows.Next() {
		id, row, err := l.scan(rows)
		if err != nil {
			return nil, err
		}
		found[id] = row
	}
	return found, rows.Err()
}

func (l *lookup[T]) ask(ctx context.Context, ids []string) (*sql.Rows, error) {
	if l.store.dialect == migrations.Postgres {
		// As a subquery the list is opaque to the planner, which then plans once and not for each length.
		return l.store.sql.QueryContext(ctx, fmt.Sprintf(l.query, "= ANY ((SELECT $1::text[])::text[])"), ids)
	}
	list, err := json.Marshal(ids)
	if err != nil {
		return nil, err
	}
	return l.store.sql.QueryContext(ctx, fmt.Sprintf(l.query, "IN (SELECT value FROM json_each($1))"), string(list))
}
