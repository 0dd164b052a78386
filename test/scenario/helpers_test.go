package scenario

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"

	"github.com/trellis-broker/trellis/internal/adminapi"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/testenv/gardentest"
	"github.com/trellis-broker/trellis/test/harness"
)

type status = gardentest.Status

const (
	processing = gardener.LastOperationStateProcessing
	succeeded  = gardener.LastOperationStateSucceeded
	erred      = gardener.LastOperationStateError
	failed     = gardener.LastOperationStateFailed
)

// Gardener's error codes are reasons too.
const (
	quotaExceeded = model.Reason(gardener.ErrorInfraQuotaExceeded)
	rateLimited   = model.Reason(gardener.ErrorInfraRateLimitsExceeded)
	unauthorized  = model.Reason(gardener.ErrorInfraUnauthorized)
)

func codes(codes ...gardener.ErrorCode) []gardener.ErrorCode { return codes }

// held starts provisioning the world's instance while the gardenlet is paused. It returns the Shoot's name
// once the broker waits for the Shoot.
func held(w *harness.World) string {
	w.Garden.HoldProject()
	w.Accepted(w.Put(w.ID, "aws", ""))
	w.Reaches(w.ID, "Wait_For_Shoot")
	return w.Garden.ShootOf(w.ID).Name
}

// build lets the gardenlet really build a held Shoot, whatever status a test has written.
func build(w *harness.World, shoot string) {
	w.Garden.SetStatus(shoot, status{State: processing})
	w.Garden.ReleaseProject()
}

func statuses(replies []harness.Reply) (sorted []int) {
	for _, reply := range replies {
		sorted = append(sorted, reply.Status)
	}
	slices.Sort(sorted)
	return sorted
}

// refusalsIn counts the replies that are refusals, by reason.
func refusalsIn(replies []harness.Reply) map[model.Reason]int {
	counts := map[model.Reason]int{}
	for _, reply := range replies {
		if reply.Reason() != "" {
			counts[reply.Reason()]++
		}
	}
	return counts
}

// edited replaces text that must be there.
func edited(text, old, replacement string) string {
	if !strings.Contains(text, old) {
		panic("nothing to replace: " + old)
	}
	return strings.ReplaceAll(text, old, replacement)
}

func encoded[T any](value T) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}

// extensionOf returns a Shoot's entry for an extension, which is empty if it has none.
func extensionOf(shoot *gardener.Shoot, extensionType string) gardener.Extension {
	for _, extension := range shoot.Spec.Extensions {
		if extension.Type == extensionType {
			return extension
		}
	}
	return gardener.Extension{}
}

// must takes a call's results, and returns a function that requires that it had no error.
func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		require.NoError(t, err)
		return value
	}
}

// refused takes an admin call's results, and returns a function that requires a refusal with a status and a reason.
// That function returns the refusal's message.
func refused[T any](_ T, err error) func(*testing.T, int, model.Reason) string {
	return func(t *testing.T, status int, reason model.Reason) string {
		t.Helper()
		var refusal *adminapi.StatusError
		require.ErrorAs(t, err, &refusal)
		require.Equal(t, status, refusal.Status, refusal.Description)
		require.Equal(t, reason, refusal.Reason, refusal.Description)
		return refusal.Description
	}
}

// latest returns the id of the world's instance's latest operation.
func latest(w *harness.World) string { return w.Runtime(w.ID).Operations[0].ID }

// actions returns the audit events of a runtime, oldest first, as "action by whom". An empty runtime means all.
func actions(t *testing.T, w *harness.World, runtime string) (told []string) {
	for _, event := range slices.Backward(must(w.Admin().Events(t.Context(), adminapi.EventsParams{Runtime: runtime}))(t).Events) {
		told = append(told, string(event.Action)+" by "+event.RequestedBy)
	}
	return told
}
