package fleet

import (
	"context"

	"github.com/trellis-broker/trellis/internal/adminapi"
)

// Events returns a page of events, the newest first.
func (s *Service) Events(ctx context.Context, params adminapi.EventsParams) (adminapi.EventList, error) {
	size, err := pageSize(params.Cursor, params.Limit)
	if err != nil {
		return adminapi.EventList{}, err
	}
	runtimeID, err := s.runtimeID(ctx, params.Runtime)
	if err != nil {
		return adminapi.EventList{}, err
	}
	events, err := s.store.Events(ctx, runtimeID, params.Cursor, size)
	list := adminapi.EventList{Events: make([]adminapi.Event, len(events))}
	for i, e := range events {
		list.Events[i] = adminapi.Event{
			ID: e.ID, At: e.At, Action: e.Action,
			Origin: e.Caller.Origin, RequestedBy: e.Caller.User, RequestID: e.Caller.RequestID,
			InstanceID: e.InstanceID, RuntimeID: e.RuntimeID, Detail: e.Detail,
		}
	}
	if len(events) == size {
		list.NextCursor = events[size-1].ID
	}
	return list, err
}
