package database

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/internal/lifecycle"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/testenv"
	"github.com/trellis-broker/trellis/test/harness"
)

func assertLost(t *testing.T, poll harness.Reply, what string) {
	t.Helper()
	assert.Equal(t, "failed", poll.State, what)
	assert.Contains(t, poll.Description, lifecycle.ReasonOperationLost, what)
}

func TestARequestThatAFailoverLosesIsReportedAsFailed(t *testing.T) {
	primary := startServer(t)
	standby := startStandby(t, primary)
	address := testenv.NewSwitch(t, primary.Address())
	w := newWorld(t, primary.URLAt(address.Address())).Start()
	for _, id := range []string{"deleted", "updated", "reused"} {
		w.Provision(id, "aws", "")
	}
	w.Deprovision("reused")
	w.Config.Workers = 0 // so that the lost requests do nothing to the garden
	w.Start()

	require.NoError(t, standby.CatchUp(primary))
	require.NoError(t, standby.Halt())
	lost := map[string]string{
		"deleted": w.Accepted(w.Delete("deleted")),
		"updated": w.Accepted(w.Patch("updated", `{"autoScalerMax":9}`)),
		"reused":  w.Accepted(w.Put("reused", "aws", "")),
		"new":     w.Accepted(w.Put("new", "aws", "")),
	}
	require.NoError(t, primary.Halt())
	require.NoError(t, standby.Restart())
	require.NoError(t, standby.Promote())
	address.PointAt(standby.Address())
	untilUp(w)
	for id, operation := range lost {
		assertLost(t, w.Poll(id, operation), id)
	}
	assert.Equal(t, new(true), w.Poll("deleted", lost["deleted"]).InstanceUsable)

	w.Config.Workers = 4
	w.Start()
	w.Deprovision("deleted")
	w.Update("updated", `{"autoScalerMax":8}`)
	w.Provision("reused", "aws", "")
	w.Provision("new", "aws", "")
	for id, operation := range lost {
		assertLost(t, w.Poll(id, operation), id+", after a later request has succeeded")
	}
}

// idAt returns the id that a replica whose clock shows the given time would give an operation.
func idAt(at time.Time) string {
	stamp := fmt.Sprintf("%012x", at.UnixMilli())
	return stamp[:8] + "-" + stamp[8:] + model.NewID()[13:]
}

func TestOnlyAnUnknownOperationThatCannotHaveBeenPrunedIsLost(t *testing.T) {
	t.Parallel()
	w := newWorld(t, testenv.SQLite(t)).Start()
	replaced := w.Provision(w.ID, "aws", "").Operations[0].ID
	w.Deprovision(w.ID)
	w.Provision(w.ID, "aws", "")
	foreign := w.Accepted(w.Put("other", "aws", ""))

	assertLost(t, w.Poll(w.ID, idAt(time.Now().Add(-time.Hour))), "from a replica whose clock is slow")
	assertLost(t, w.Poll(w.ID, idAt(time.Now().Add(time.Hour))), "from a replica whose clock is fast")
	for what, id := range map[string]string{
		"pruned":                idAt(time.Now().Add(-w.Config.Retention - time.Hour)),
		"of a replaced runtime": replaced,
		"of another instance":   foreign,
		"no UUID":               "provision",
		"a UUID without a time": uuid.NewString(),
	} {
		assert.Equal(t, "succeeded", w.Poll(w.ID, id).State, what)
		w.Refused(w.Poll("unknown", id), http.StatusNotFound, model.RefusedInstanceNotFound)
	}
}
