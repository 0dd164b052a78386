package database

import (
	"errors"
	"io/fs"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/internal/app"
	"github.com/trellis-broker/trellis/internal/doctor"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/testenv"
	"github.com/trellis-broker/trellis/storage"
	"github.com/trellis-broker/trellis/test/harness"
)

const (
	waitForShoot = "Wait_For_Shoot"
	outageBegan  = `the work that it affects waits" server="the database"`
	outageEnded  = `has ended" server="the database"`
)

// startServer also makes the test parallel.
func startServer(t *testing.T) *testenv.PostgresServer {
	t.Helper()
	t.Parallel()
	server, err := testenv.StartPostgres(testenv.PostgresOptions{})
	if errors.Is(err, testenv.ErrNoPostgres) {
		testenv.Skip(t, "PostgreSQL's programs: run `make test`")
	}
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, server.Stop()) })
	return server
}

func startStandby(t *testing.T, primary *testenv.PostgresServer) *testenv.PostgresServer {
	t.Helper()
	standby, err := primary.StartStandby()
	if errors.Is(err, fs.ErrNotExist) {
		testenv.Skip(t, "pg_basebackup")
	}
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, standby.Stop()) })
	return standby
}

func newWorld(t *testing.T, url string) *harness.World {
	return harness.NewWorld(t, harness.Simulated(t), url)
}

func execute(t *testing.T, server *testenv.PostgresServer, statements string) {
	t.Helper()
	_, err := harness.OpenDatabase(t, server.URL).ExecContext(t.Context(), statements)
	require.NoError(t, err)
}

// untilRow waits until a query finds a row.
func untilRow(t *testing.T, server *testenv.PostgresServer, query string) {
	t.Helper()
	db := harness.OpenDatabase(t, server.URL)
	harness.Until(t, "this finds a row: "+query, func() bool { return len(harness.Column(t, db, query)) > 0 })
}

// untilListening waits until River listens for jobs on a server.
func untilListening(t *testing.T, server *testenv.PostgresServer) {
	t.Helper()
	untilRow(t, server, "SELECT pid FROM pg_stat_activity WHERE query LIKE 'LISTEN %'")
}

// hold starts provisioning the world's instance, and keeps it waiting for its Shoot. It returns the operation.
func hold(w *harness.World) string {
	w.Garden.HoldProject()
	operation := w.Accepted(w.Put(w.ID, "aws", ""))
	w.Reaches(w.ID, waitForShoot)
	return operation
}

// untilRunsAgain waits until the held step has finished a run that began after this call, and is still waiting.
func untilRunsAgain(w *harness.World) {
	w.T.Helper()
	attempts := w.Step(w.ID, waitForShoot).Attempts
	harness.Until(w.T, "the step has run again", func() bool {
		step := w.Step(w.ID, waitForShoot)
		require.NotEqual(w.T, model.StepFailed, step.State, step.Error)
		return step.Attempts > attempts+1
	})
}

func untilPassed(t *testing.T, d time.Duration, since time.Time) {
	t.Helper()
	harness.Until(t, d.String()+" have passed", func() bool { return time.Since(since) > d })
}

func readiness(w *harness.World) harness.Reply {
	request, err := http.NewRequest(http.MethodGet, w.AdminURL+"/readyz", nil)
	require.NoError(w.T, err)
	return w.Send(request)
}

// untilDown waits until the broker has seen a problem, and checks that it refuses a write and stays in service.
func untilDown(w *harness.World, problem storage.Problem) {
	w.T.Helper()
	harness.Until(w.T, "an outage has begun", func() bool { return strings.Contains(w.Log(), outageBegan) })
	harness.Until(w.T, "/readyz says that "+string(problem), func() bool {
		reply := readiness(w)
		return reply.Status == http.StatusServiceUnavailable && reply.Description == string(problem)
	})
	assert.Equal(w.T, http.StatusOK, w.Probe("/readyz?exclude=database"))
	assert.Contains(w.T, w.Metrics(), "\ntrellis_database_up 0\n")
	refused := w.Refused(w.Put(harness.NewID(), "aws", ""), http.StatusServiceUnavailable, model.RefusedInternalError)
	assert.Contains(w.T, refused.Description, problem)
}

func untilUp(w *harness.World) {
	w.T.Helper()
	harness.Until(w.T, "the broker is ready", func() bool { return readiness(w).Status == http.StatusOK })
	assert.Contains(w.T, w.Metrics(), "\ntrellis_database_up 1\n")
}

// databaseChecks returns doctor's check of the database, from the admin API and from a standalone run.
func databaseChecks(w *harness.World) []doctor.Check {
	w.T.Helper()
	served, err := w.Admin().Doctor(w.T.Context())
	require.NoError(w.T, err)
	return []doctor.Check{served.Checks[0], app.RunDoctor(w.T.Context(), w.Config).Checks[0]}
}

func assertDoctorFinds(w *harness.World, problem storage.Problem) {
	w.T.Helper()
	for _, check := range databaseChecks(w) {
		assert.Equal(w.T, doctor.Failed, check.Status)
		assert.Contains(w.T, check.Detail, problem)
		assert.NotEmpty(w.T, check.Remedy)
	}
}

func assertOneOutageLogged(w *harness.World) {
	w.T.Helper()
	for _, line := range []string{outageBegan, outageEnded} {
		assert.Equal(w.T, 1, strings.Count(w.Log(), line), line)
	}
}
