package console_test

import (
	"testing"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/stretchr/testify/assert"

	"github.com/trellis-broker/trellis/internal/testenv/gardentest"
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
