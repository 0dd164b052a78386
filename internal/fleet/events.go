package fleet

import (
	"context"
	"time"

	"github.com/trellis-broker/trellis/internal/model"
)

// EventQuery asks for a page of events. Runtime is an instance id or a runtime id.
type EventQuery struct {
	Runtime string
	Paging
}

// EventList is one page of events, the newest first. NextCursor is empty on the last.
type EventList struct {
	Events     []Event `json:"events"`
	NextCursor string  `json:"next_cursor,omitempty"`
}

// Event is a change, and who made it.
type Event struct {
	ID          string       `json:"id"`
	At          time.Time    `json:"at"`
	Action      model.Action `json:"action"`
	Origin      model.Origin `json:"origin"`
	RequestedBy string       `json:"requested_by,omitempty"`
	RequestID   string       `json:"request_id,omitempty"`
	InstanceID  string       `json:"instance_id,omitempty"`
	RuntimeID   string       `json:"runtime_id,omitempty"`
	Detail      string       `json:"detail,omitempty"`
}

// Events returns a page of the record of changes.
func (s *Service) Events(ctx context.Context, query EventQuery) (EventList, error) {
	size, err := query.size()
	if err != nil {
		return EventList{}, err
	}
	runtimeID, err := s.runtimeID(ctx, query.Runtime)
	if err != nil {
		return EventList{}, err
	}
	events, err := s.store.Events(ctx, runtimeID, query.Cursor, size)
	list := EventList{Events: make([]Event, len(events))}
	for i, e := range events {
		list.Events[i] = Event{e.ID, e.At, e.Action, e.Caller.Origin, e.Caller.User, e.Caller.RequestID, e.InstanceID, e.RuntimeID, e.Detail}
	}
	if len(events) == size {
		list.NextCursor = events[size-1].ID
	}
	return list, err
}
