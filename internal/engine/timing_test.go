package engine

import (
	"errors"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"

	"github.com/trellis-broker/trellis/internal/model"
)

func TestLimits(t *testing.T) {
	type run struct {
		minute int
		result Result
	}
	failing := errors.New("no")
	var (
		retrying = Retry(model.ReasonGardenError, failing)
		lenient  = RetryOrSkip(model.ReasonGardenError, failing)
		waiting  = Wait(model.ReasonWaitingForGardener, "busy", time.Hour)
		outage   = Retry(model.ReasonGardenUnreachable, failing)
		first    = waiting.WhileProgressing(model.Progress{Percent: 80, Done: 1})
		second   = waiting.WhileProgressing(model.Progress{Percent: 80, Done: 2})
		again    = waiting.WhileProgressing(model.Progress{Percent: 10})
		next     = waiting.WhileProgressing(model.Progress{Stage: 1})
		limited  = Timing{Limit: time.Hour}
	)
	for name, c := range map[string]struct {
		runs []run
		want model.StepState
	}{
		"done":                              {[]run{{0, Done()}}, model.StepDone},
		"fail":                              {[]run{{0, Fail(model.ReasonGardenRefused, failing)}}, model.StepFailed},
		"a retry within its limit":          {[]run{{0, retrying}, {4, retrying}}, model.StepRetrying},
		"a retry at its limit":              {[]run{{0, retrying}, {5, retrying}}, model.StepFailed},
		"a lenient retry at its limit":      {[]run{{0, lenient}, {5, lenient}}, model.StepSkipped},
		"a wait within its limit":           {[]run{{0, waiting}, {59, waiting}}, model.StepWaiting},
		"a wait at its limit":               {[]run{{0, waiting}, {60, waiting}}, model.StepFailed},
		"a backlog before the first run":    {[]run{{600, retrying}}, model.StepRetrying},
		"a last look long after the limit":  {[]run{{0, waiting}, {600, Done()}}, model.StepDone},
		"an outage past the limit":          {[]run{{0, outage}, {600, outage}}, model.StepBlocked},
		"an error just after an outage":     {[]run{{0, retrying}, {1, outage}, {600, retrying}}, model.StepRetrying},
		"errors that go on after an outage": {[]run{{0, retrying}, {1, outage}, {600, retrying}, {604, retrying}}, model.StepFailed},
		"a wait across an outage":           {[]run{{0, waiting}, {30, outage}, {600, waiting}, {629, waiting}}, model.StepWaiting},
		"progress starts the limit again":   {[]run{{0, first}, {50, second}, {109, second}}, model.StepWaiting},
		"progress seen in the last look":    {[]run{{0, first}, {60, second}}, model.StepWaiting},
		"progress that has stopped":         {[]run{{0, first}, {50, second}, {110, second}}, model.StepFailed},
		"work that goes in circles":         {[]run{{0, second}, {20, again}, {40, first}, {60, second}}, model.StepFailed},
		"the next stage of the work":        {[]run{{0, second}, {50, next}, {109, next}}, model.StepWaiting},
		"progress after an outage":          {[]run{{0, first}, {1, outage}, {600, second}, {660, second}}, model.StepFailed},
		"progress at an operator's limit":   {[]run{{0, first.overriddenBy(limited)}, {60, second.overriddenBy(limited)}}, model.StepFailed},
		"an error late in a long wait":      {[]run{{0, waiting}, {50, retrying}}, model.StepRetrying},
	} {
		op, start := &model.Operation{}, time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
		for _, r := range c.runs {
			now := start.Add(time.Duration(r.minute) * time.Minute)
			beginRun(op, "Step", now, 0)
			again := endRun(op.Current(), r.result, now)
			assert.Equal(t, op.Current().EndedAt.IsZero(), again.After(now), "%s: a step has either ended or a next time", name)
		}
		assert.Equal(t, c.want, op.Current().State, name)
		assert.Equal(t, len(c.runs), op.Current().Attempts, name)
	}
}

func TestARunThatBeganBeforeTheLimitIsNotTheLast(t *testing.T) {
	op, start := &model.Operation{}, time.Now()
	beginRun(op, "Step", start, 0)
	endRun(op.Current(), Retry(model.ReasonGardenError, errors.New("slow")).Within(time.Second), start.Add(time.Hour))
	assert.Equal(t, model.StepRetrying, op.Current().State)
}

func TestAStepThatTimesOutKeepsOnlyGardenersReason(t *testing.T) {
	for given, want := range map[model.Reason]model.Reason{
		model.ReasonManagementError: model.ReasonTimeout,
		"ERR_INFRA_QUOTA_EXCEEDED":  "ERR_INFRA_QUOTA_EXCEEDED",
	} {
		op, start := &model.Operation{}, time.Now()
		beginRun(op, "Step", start, 0)
		endRun(op.Current(), Retry(given, errors.New("no")), start)
		assert.Equal(t, given, op.Current().Reason)
		beginRun(op, "Step", start.Add(time.Hour), 0)
		endRun(op.Current(), Retry(given, errors.New("no")), start.Add(time.Hour))
		assert.Equal(t, want, op.Current().Reason)
	}
}

func TestBackOffStartsNearASecondAndStopsAtTheInterval(t *testing.T) {
	for failures, want := range map[int]time.Duration{1: time.Second, 2: 2 * time.Second, 6: 32 * time.Second, 7: time.Minute, 1000: time.Minute} {
		for range 100 {
			got := backoff(failures, time.Minute)
			assert.True(t, got <= want && got >= want*3/4, "%d failures gave %s", failures, got)
		}
	}
}

func TestAnyErrorTextCanBeStored(t *testing.T) {
	text := Fail(model.ReasonGardenRefused, errors.New("a\x00\xff"+strings.Repeat("ü", maxMessage))).message
	assert.True(t, utf8.ValidString(text))
	assert.NotContains(t, text, "\x00")
	assert.Less(t, len(text), maxMessage+10)
}
