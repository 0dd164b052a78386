package upgrade

import (
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/testenv"
	"github.com/trellis-broker/trellis/test/harness"
)

// The fixture holds five runtimes with errors, stored by the last release that had no conditions.
func TestTheFailuresOfSchema3GetATypedStatus(t *testing.T) {
	testenv.Databases(t, func(t *testing.T, url string) {
		w := newWorld(t, url)
		restore(w, filepath.Join("testdata", "failures-of-schema-3", dialectOf(url)))

		w.Config.Workers = 0 // so that this sees what was stored, before any worker has looked
		w.Start()
		assert.Equal(t, "failed, ShootPresent True, ShootDeleting Unknown, ShootNotFound in Update_Shoot", summarize(w, "denied"))
		assert.Equal(t, "ready, ShootPresent True, ShootDeleting False", summarize(w, "vanished"))
		assert.Equal(t, "failed, ShootPresent True, ShootDeleting Unknown, ERR_INFRA_DEPENDENCIES in Wait_For_Shoot_Deletion", summarize(w, "stuck"))
		assert.Equal(t, "failed, ShootPresent True, ShootDeleting False, ERR_INFRA_QUOTA_EXCEEDED in Wait_For_Shoot", summarize(w, "refused"))
		assert.False(t, *w.Poll("stuck", "").InstanceUsable)
		assert.Equal(t, 1, strings.Count(w.Poll("refused", "").Description, "contact the operator"))
		assert.Equal(t, model.ReasonHibernated, w.Runtime("asleep").SkippedSteps[0].Reason)
		firstRead := w.Runtime("asleep").Conditions
		assert.Equal(t, firstRead, w.Runtime("asleep").Conditions, "their times do not depend on when they are read")

		w.Config.Workers = 2
		w.Start()
		for id, want := range map[string]string{
			"denied":   "ready, ShootPresent True, ShootDeleting False, ShootNotFound in Update_Shoot",
			"vanished": "failed, ShootPresent False, ShootDeleting False",
			"stuck":    "failed, ShootPresent False, ShootDeleting False, ERR_INFRA_DEPENDENCIES in Wait_For_Shoot_Deletion",
		} {
			harness.Until(t, id+" is "+want, func() bool { return summarize(w, id) == want })
		}
		w.Refused(w.Delete("denied"), http.StatusUnprocessableEntity, model.RefusedDeletionProtected) // its protection holds again
		w.Garden.Patch(w.Runtime("asleep").Shoot.Name, `{"spec":{"hibernation":{"enabled":false}}}`)
		harness.Until(t, "the skipped step has run", func() bool { return len(w.Runtime("asleep").SkippedSteps) == 0 })
		for _, id := range []string{"denied", "stuck", "refused"} {
			_, err := w.Admin().Retry(t.Context(), w.Runtime(id).Operations[0].ID)
			require.NoError(t, err)
			w.Ends(id, "succeeded")
		}
	})
}

func summarize(w *harness.World, id string) string {
	runtime := w.Runtime(id)
	parts := []string{string(runtime.State)}
	for _, condition := range runtime.Conditions {
		if condition.Type == model.ConditionShootPresent || condition.Type == model.ConditionShootDeleting {
			parts = append(parts, string(condition.Type)+" "+string(condition.Status))
		}
	}
	if last := runtime.LastError; last != nil {
		parts = append(parts, string(last.Reason)+" in "+last.Step)
	}
	return strings.Join(parts, ", ")
}
