package console

import (
	"context"
	"errors"
	"net/http"

	"github.com/trellis-broker/trellis/internal/operator"
	"github.com/trellis-broker/trellis/storage"
)

const shownEvents = 20

var runtimePage = newPage[runtimeView]("runtime")

type runtimeView struct {
	operator.RuntimeStatus
	Events []operator.Event
}

// Latest returns the newest operation, if there is one.
func (v runtimeView) Latest() *operator.Operation {
	if len(v.Operations) == 0 {
		return nil
	}
	return &v.Operations[0]
}

func runtimeLink(runtimeID string) string { return "/runtimes/" + runtimeID }

func (c *console) runtime(w http.ResponseWriter, r request) error {
	status, id, err := c.status(r.Context(), r.PathValue("id"))
	if err != nil {
		return err
	}
	events, err := c.Desk.Events(r.Context(), operator.EventQuery{Runtime: id, Paging: operator.Paging{Limit: shownEvents}})
	if err != nil {
		return err
	}
	return runtimePage.write(w, http.StatusOK, c.frame(r, nameOf(status.Runtime)).live(fleetSection, 2), runtimeView{status, events.Events})
}

// status returns a runtime, and the id by which the desk finds it. The desk tries instance ids
// first, and a platform may choose one that is another runtime's id; a link means that runtime.
func (c *console) status(ctx context.Context, id string) (operator.RuntimeStatus, string, error) {
	status, err := c.Desk.Runtime(ctx, id)
	if err != nil || status.RuntimeID == id {
		return status, id, err
	}
	meant, err := c.Desk.Service.Store.Runtime(ctx, id)
	if errors.Is(err, storage.ErrNotFound) {
		return status, id, nil
	} else if err != nil {
		return status, id, err
	}
	status, err = c.Desk.Runtime(ctx, meant.ID)
	return status, meant.ID, err
}

func (c *console) retry(w http.ResponseWriter, r request) error {
	op, err := c.Desk.Retry(r.Context(), r.caller(), r.PathValue("id"))
	if err != nil {
		return err
	}
	return redirect(w, r, runtimeLink(op.RuntimeID))
}

func (c *console) cancel(w http.ResponseWriter, r request) error {
	cancelled, err := c.Desk.Cancel(r.Context(), r.caller(), r.PathValue("id"), r.PostForm.Get("reason"))
	if err != nil {
		return err
	}
	return redirect(w, r, runtimeLink(cancelled.Operation.RuntimeID))
}
