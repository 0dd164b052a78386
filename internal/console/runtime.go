package console

import (
	"net/http"

	"github.com/trellis-broker/trellis/internal/adminapi"
)

const shownEvents = 20

var runtimePage = newPage[runtimeView]("runtime")

type runtimeView struct {
	adminapi.RuntimeStatus
	Events []adminapi.Event
}

// Latest returns the newest operation, if there is one.
func (v runtimeView) Latest() *adminapi.Operation {
	if len(v.Operations) == 0 {
		return nil
	}
	return &v.Operations[0]
}

func runtimeLink(runtimeID string) string { return "/runtimes/" + runtimeID }

func (c *console) runtime(w http.ResponseWriter, r request) error {
	status, err := c.Fleet.Runtime(r.Context(), r.PathValue("id"))
	if err != nil {
		return err
	}
	events, err := c.Fleet.Events(r.Context(), adminapi.EventsParams{Runtime: status.RuntimeID, Limit: shownEvents})
	if err != nil {
		return err
	}
	return runtimePage.write(w, http.StatusOK, c.layout(r, nameOf(status.Runtime)).live(fleetSection, 2),
		runtimeView{status, events.Events})
}

func (c *console) retry(w http.ResponseWriter, r request) error {
	if err := c.Operations.Retry(r.Context(), r.PathValue("id"), r.caller()); err != nil {
		return err
	}
	op, err := c.Fleet.Operation(r.Context(), r.PathValue("id"))
	if err != nil {
		return err
	}
	return redirect(w, r, runtimeLink(op.RuntimeID))
}

func (c *console) cancel(w http.ResponseWriter, r request) error {
	instance, _, err := c.Operations.Cancel(r.Context(), r.PathValue("id"), r.PostForm.Get("reason"), r.caller())
	if err != nil {
		return err
	}
	return redirect(w, r, runtimeLink(instance.RuntimeID))
}
