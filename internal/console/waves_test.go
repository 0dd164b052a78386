package console

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/internal/adminapi"
	"github.com/trellis-broker/trellis/internal/model"
)

// rolloutOf has a canary and then waves of one size. The first done of its runtimes have succeeded.
func rolloutOf(runtimes, waveSize, done int) (status adminapi.RolloutStatus) {
	for i := range runtimes {
		target := adminapi.RolloutTarget{RuntimeID: model.NewID(), InstanceID: model.NewID(), Wave: (i + waveSize - 1) / waveSize, State: model.TargetPending}
		if i < done {
			target.State = model.TargetSucceeded
		}
		status.Targets = append(status.Targets, target)
	}
	return status
}

func TestOnlyQuietWavesOfALargeRolloutAreFolded(t *testing.T) {
	eventful := rolloutOf(1000, 50, 520)
	eventful.Targets[160].State, eventful.Targets[300].State = model.TargetFailed, model.TargetSkipped
	for want, status := range map[string]adminapi.RolloutStatus{
		"Canaries, Wave 1, Wave 2, Wave 3, Wave 4":                                       rolloutOf(200, 50, 200),
		"Canaries, Wave 1, Waves 2–20":                                                   rolloutOf(1000, 50, 0),
		"Canaries, Waves 1–20":                                                           rolloutOf(1000, 50, 1000),
		"Canaries, Waves 1–8, Wave 9, Wave 10, Wave 11, Waves 12–29":                     rolloutOf(30, 1, 10),
		"Canaries, Waves 1–3, Wave 4, Waves 5–9, Wave 10, Wave 11, Wave 12, Waves 13–20": eventful,
	} {
		var names []string
		var all []adminapi.RolloutTarget
		for _, r := range viewRollout(status, false).Rows {
			names, all = append(names, r.Name()), append(all, r.Targets...)
		}
		assert.Equal(t, want, strings.Join(names, ", "))
		assert.Equal(t, status.Targets, all, "each runtime is in one row")
	}
}

func TestAThousandRuntimesMakeALightPageUnlessAllIsAskedFor(t *testing.T) {
	status := rolloutOf(1000, 50, 520)
	for i := 520; i < 550; i++ {
		status.Targets[i].Detail = "it waits for its maintenance window"
	}
	page := func(unfolded bool) string {
		recorder := httptest.NewRecorder()
		require.NoError(t, rolloutPage.write(recorder, http.StatusOK, layout{}, viewRollout(status, unfolded)))
		return recorder.Body.String()
	}
	folded, whole := page(false), page(true)
	assert.Less(t, len(folded), 50_000)
	assert.Regexp(t, `(?s)<b>520</b> succeeded.*<b>30</b> waiting.*<b>450</b> pending.*Show 10 more`, folded)
	assert.Equal(t, 1000, strings.Count(whole, `"></a>`))
	assert.Equal(t, 30, strings.Count(whole, "It waits for its maintenance window"))
}

func TestABarsSegmentsMeetAndFillIt(t *testing.T) {
	assert.Empty(t, segments(model.Tally{}))
	assert.Equal(t, []segment{{model.TargetSucceeded, 2, "0.00%", "25.00%"}, {model.TargetFailed, 1, "25.00%", "12.50%"}, {model.TargetPending, 5, "37.50%", "62.50%"}},
		segments(model.Tally{Pending: 5, Succeeded: 2, Failed: 1}))
}
