package database

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/trellis-broker/trellis/internal/testenv"
)

func TestAWrongDatabaseClockDelaysNothingAndFiresNothingEarly(t *testing.T) {
	for name, skew := range map[string]time.Duration{"behind": -time.Hour, "ahead": time.Hour} {
		t.Run(name, func(t *testing.T) {
			server := startServer(t)
			execute(t, server, fmt.Sprintf(`
				CREATE SCHEMA skew;
				CREATE FUNCTION skew.now() RETURNS timestamptz STABLE LANGUAGE sql
					AS $$ SELECT pg_catalog.now() + interval '%.0f seconds' $$;
				ALTER DATABASE postgres SET search_path = public, skew, pg_catalog`, skew.Seconds()))
			w := newWorld(t, server.URL).RetryFast(10*time.Minute, "Create_Shoot")
			w.Config.StepLimits[waitForShoot], w.Config.StepIntervals[waitForShoot] = 10*time.Minute, time.Second
			w.Start()

			// Only a timer gets the operation past this error.
			w.GardenProxy.Inject(testenv.Fault{
				Method: http.MethodPost, Path: "/shoots", Times: 1, Status: http.StatusForbidden, Message: "not yet",
			})
			began := time.Now()
			hold(w)
			untilRunsAgain(w)
			step := w.Step(w.ID, waitForShoot)
			assert.WithinDuration(t, began.Add(skew), step.StartedAt, 10*time.Minute, "the clock is skewed")

			// A timer that fired early would run the step at each sweep. Jitter takes up to a quarter off the interval.
			counting := time.Now()
			before := w.Step(w.ID, waitForShoot).Attempts
			untilRunsAgain(w)
			untilRunsAgain(w)
			runs := w.Step(w.ID, waitForShoot).Attempts - before
			assert.LessOrEqual(t, runs, 2+int(time.Since(counting)/(750*time.Millisecond)))

			w.Garden.ReleaseProject()
			w.Ends(w.ID, "succeeded")
			w.Deprovision(w.ID)
		})
	}
}
