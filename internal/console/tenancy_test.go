package console_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/internal/adminapi"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/testenv"
	"github.com/trellis-broker/trellis/test/harness"
)

func moment(at *time.Time) string { return at.UTC().Format("2006-01-02 15:04:05 UTC") }

func TestATrialShowsItsDatesAndItsHold(t *testing.T) {
	w := newWorld(t)
	w.Config.PublicURL = publicURL
	w.Start()
	link := dashboardOf(w, w.Put(w.ID, "trial", ""))
	w.Provision("paid", "aws", "")
	w.Ends(w.ID, "succeeded")
	v, trial := admin(w), w.Runtime(w.ID)
	path := "/runtimes/" + trial.RuntimeID
	assert.Equal(t, []string{trial.RuntimeID}, listed(v.page("/?trial=true")))
	assert.NotContains(t, v.page("/runtimes/paid"), "Trial")
	for _, address := range []string{path, link} {
		assert.Regexp(t, "(?s)"+moment(trial.ExpiresAt)+".*"+moment(trial.DeletesAt), v.page(address))
	}

	w.Accepted(w.SetActive(w.ID, false))
	w.Ends(w.ID, "succeeded")
	for _, address := range []string{"/?trial=true", path, link} {
		assert.Contains(t, v.page(address), `<span class="state warn">suspended</span>`, address)
	}
	assert.NotContains(t, v.page(path), ">ready<")
	assert.Contains(t, v.page(link), "Your platform has suspended this instance")

	w.Deprovision(w.ID)
	assert.NotRegexp(t, "expire|suspended", v.page(link), "its customer deleted it in time")
}

func TestExpiredTrialsAreDeletedUntilABannerSaysThatThisHasStopped(t *testing.T) {
	w := newWorld(t).UseCatalog(harness.TrialCatalog("1s", "1s"))
	w.Config.PublicURL, w.Config.MaxDeletions = publicURL, 1
	w.Start()
	v, links := admin(w), map[string]string{}
	assert.NotContains(t, v.page("/"), "Automatic deletion")
	for _, id := range []string{"a", "b"} {
		links[id] = dashboardOf(w, w.PutFor(id, id, "trial"))
	}
	gone, spared := "a", "b"
	harness.Until(t, "one is deleted", func() bool {
		gone, spared = spared, gone
		return w.Runtime(gone).State == model.PhaseDeleted
	})
	harness.Until(t, "the banner shows", func() bool { return v.fleetShows("Automatic deletion stopped") })
	assert.Regexp(t, "(?s)This trial has been deleted.*its grace period is over", v.page(links[gone]))
	assert.Regexp(t, "(?s)This trial expired at.*move to a paid plan", v.page(links[spared]))
	assert.Regexp(t, "(?s)>expired<.*deletion is due", v.page("/?trial=true"))
	assert.Contains(t, v.page("/runtimes/"+spared), "The trial has expired")
	assert.NotContains(t, v.page(links[spared])+stranger(w).page("/sign-in"), "Automatic deletion")

	_, err := w.Admin().ResumeDeletion(t.Context())
	require.NoError(t, err)
	assert.NotContains(t, v.page("/"), "Automatic deletion stopped")
}

func TestATrialThatIsExtendedAfterItsDeletionFailedShowsItsNewDates(t *testing.T) {
	w := newWorld(t).RetryFast(time.Millisecond, "Delete_Shoot").UseCatalog(harness.TrialCatalog("1s", "1s"))
	w.Config.PublicURL = publicURL
	w.GardenProxy.Inject(testenv.Fault{Method: http.MethodDelete, Path: "/shoots", Status: http.StatusForbidden})
	link, v := dashboardOf(w, w.Start().Put(w.ID, "trial", "")), stranger(w)
	harness.Until(t, "the deletion has failed", func() bool { return w.Runtime(w.ID).Operations[0].Retryable })
	assert.Contains(t, v.page(link), "deletion has begun")

	extended, err := w.Admin().Extend(t.Context(), w.ID, adminapi.ExtendRequest{By: "7d"})
	require.NoError(t, err)
	assert.NotContains(t, v.page(link), "deletion has begun")
	assert.Contains(t, v.page(link), moment(extended.ExpiresAt))
}

func TestThePageOfAHalfDeletedClusterPromisesNothing(t *testing.T) {
	w := newWorld(t)
	w.Config.PublicURL = publicURL
	link, v := dashboardOf(w, w.Start().Put(w.ID, "trial", "")), stranger(w)
	w.Ends(w.ID, "succeeded")
	const promise = "unless you move to a paid plan"
	assert.Contains(t, v.page(link), promise)

	w.Garden.HoldShoot(w.Garden.ShootOf(w.ID).Name)
	deletion := w.Accepted(w.Delete(w.ID))
	w.Reaches(w.ID, "Wait_For_Shoot_Deletion")
	_, err := w.Admin().Cancel(t.Context(), deletion, adminapi.ReasonRequest{})
	require.NoError(t, err)
	assert.NotContains(t, v.page(link), promise)
}

func TestAnEmptyPoolStandsOutUntilItHasAnAccount(t *testing.T) {
	w := newWorld(t).Start()
	assert.NotContains(t, admin(w).page("/"), "Account pools")
	v := admin(w.UseCatalog(harness.PooledCatalog("sharedPool: "+w.ID)).RetryFast(time.Minute, "Claim_Account").Start())
	w.Accepted(w.Put(w.ID, "aws", ""))
	harness.Until(t, "the pool stands out", func() bool { return v.fleetShows(`id="pools" class="card edged bad"`) })
	assert.Regexp(t, "(?s)"+w.ID+"/shared.*0 of 0 available.*1 provisioning waiting", v.page("/"))
	assert.NotContains(t, v.page("/"), "Nothing needs attention")
	assert.Contains(t, v.page("/runtimes/"+w.ID), "None claimed")

	w.Garden.AddAccount("spare", fmt.Sprintf("hyperscalerType=%s,shared=true", w.ID))
	w.Ends(w.ID, "succeeded")
	assert.Contains(t, v.page("/runtimes/"+w.ID), "<dt>Account</dt><dd><code>spare</code>")
	harness.Until(t, "all is well", func() bool { return v.fleetShows("Nothing needs attention") })
	assert.Contains(t, v.page("/"), "1 of 1 available")
}
