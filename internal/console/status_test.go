package console_test

import (
	"strings"
	"testing"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/stretchr/testify/assert"

	"github.com/trellis-broker/trellis/internal/testenv/gardentest"
	"github.com/trellis-broker/trellis/test/harness"
)

func TestARuntimesPageShowsItsConditionsAndItsLastError(t *testing.T) {
	w := newWorld(t).Start()
	v := admin(w)
	w.Provision("fine", "aws", "")
	page := v.page("/runtimes/fine")
	assert.Regexp(t, `(?s)>True<.*ShootFound`, find(t, page, `(?s)id="condition-ShootPresent"(.*?)</tr>`))
	assert.NotContains(t, page, "last-error")

	w.Garden.SetStatus(running(w, "broken", "").Shoot.Name, gardentest.Status{
		State:       gardener.LastOperationStateFailed,
		Description: "<script>alert(1)</script>",
		Codes:       []gardener.ErrorCode{gardener.ErrorConfigurationProblem},
	})
	w.Ends("broken", "failed")
	page = v.page("/runtimes/broken")
	lastError := find(t, page, `(?s)id="last-error"(.*?)</section>`)
	for _, text := range []string{"the customer’s problem", "ERR_CONFIGURATION_PROBLEM", "Wait_For_Shoot",
		"&lt;script&gt;"} {
		assert.Contains(t, lastError, text)
	}
	assert.NotContains(t, page, "<script>alert")
}

func TestTheConsoleShowsWhoIsBehindTheirPlanAndWhatWouldChange(t *testing.T) {
	w := newWorld(t).Start()
	w.Provision("shop", "aws", `{"name":"<b>"}`)
	w.UseCatalog(harness.CatalogWith("name: aws\n",
		"name: aws\n        shoot: [{eachWorker: {annotations: {owner: '${instance.name}'}, volume: {size: 99Gi}}}]\n")).Start()
	v := admin(w)
	gap := find(t, v.page("/runtimes/shop"), `(?s)id="behind-plan"(.*?)</section>`)
	assert.Contains(t, gap, "spec.provider.workers[cpu-worker-0].volume.size")
	assert.Contains(t, gap, "would be replaced")
	assert.NotContains(t, gap, "<b>")
	harness.Until(t, "the fleet's page counts it", func() bool { return strings.Contains(v.page("/"), "1 behind their plan") })
	assert.Contains(t, v.page("/?behind_plan=true"), "/runtimes/"+w.Runtime("shop").RuntimeID)
}
