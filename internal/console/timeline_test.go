package console

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/trellis-broker/trellis/internal/adminapi"
	"github.com/trellis-broker/trellis/internal/model"
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func TestTheAxisLeavesOutTheWaitForARetry(t *testing.T) {
	retried := noon.Add(4*time.Minute + 3*day)
	line := newTimeline([]adminapi.Step{
		{State: model.StepDone, StartedAt: noon, EndedAt: noon},
		{State: model.StepFailed, StartedAt: noon, EndedAt: noon.Add(4 * time.Minute)},
		{State: model.StepWaiting, StartedAt: retried},
	}, nil, retried.Add(6*time.Minute))

	var places [][2]percent
	for _, b := range line.Bars {
		places = append(places, [2]percent{b.X, b.Width})
	}
	assert.Equal(t, [][2]percent{{0, minBar}, {0, 40}, {40, 60}}, places)
	assert.True(t, line.Bars[2].Retried)
	assert.Equal(t, 3*day, line.Bars[2].Idle)
	assert.Equal(t, []tick{{0, "0"}, {20, "2m"}, {40, "4m"}, {60, "6m"}, {80, "8m"}}, line.Ticks)
}

func TestABarStaysOnAnAxisOfFewTicks(t *testing.T) {
	for _, took := range []time.Duration{-time.Minute, 0, time.Microsecond, 7 * time.Second, 5 * time.Hour, 400 * day} {
		line := newTimeline([]adminapi.Step{{StartedAt: noon}}, nil, noon.Add(took))
		assert.Zero(t, line.Bars[0].X, took)
		assert.True(t, minBar <= line.Bars[0].Width && line.Bars[0].Width <= 100, took)
		assert.True(t, 2 <= len(line.Ticks) && len(line.Ticks) <= maxTicks, took)
	}
}

func TestTimesInWords(t *testing.T) {
	for want, d := range map[string]time.Duration{
		"0ms": 0, "999ms": 999 * time.Millisecond, "1.5s": 1550 * time.Millisecond, "59s": 59900 * time.Millisecond,
		"2m": 2 * time.Minute, "1m 1s": 61 * time.Second, "1h 30m": 90 * time.Minute, "2d 1h": 49 * time.Hour,
	} {
		assert.Equal(t, want, duration(d))
	}
	assert.Equal(t, "just now", relative(noon, noon.Add(59*time.Second)))
	assert.Equal(t, "1m ago", relative(noon, noon.Add(90*time.Second)))
	assert.Equal(t, "in 1d", relative(noon.Add(day), noon))
}
