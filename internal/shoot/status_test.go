package shoot

import (
	"testing"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/stretchr/testify/assert"

	"github.com/trellis-broker/trellis/internal/model"
)

// reporting returns a Shoot at generation 5 whose status is about the given one.
func reporting(observed int64, kind gardener.LastOperationType, state gardener.LastOperationState, codes ...gardener.ErrorCode) *gardener.Shoot {
	shoot := &gardener.Shoot{}
	shoot.Generation, shoot.Status.ObservedGeneration = 5, observed
	shoot.Status.LastOperation = &gardener.LastOperation{Type: kind, State: state, Progress: 40, Description: "words"}
	if len(codes) > 0 {
		shoot.Status.LastErrors = []gardener.LastError{{Description: "detail", Codes: codes}}
	}
	return shoot
}

func TestOperationStatus(t *testing.T) {
	waiting := model.ReasonWaitingForGardener
	const stale = "0%, waiting for Gardener to take up the request"
	for name, c := range map[string]struct {
		shoot  *gardener.Shoot
		ours   int64
		want   Outcome
		says   string
		reason model.Reason
	}{
		"no status":                    {&gardener.Shoot{}, 1, Working, "waiting for Gardener to schedule", waiting},
		"unschedulable":                {reporting(0, "Create", "Pending"), 5, Working, "0%, words", waiting},
		"processing":                   {reporting(5, "Create", "Processing"), 5, Working, "40%, words", waiting},
		"succeeded":                    {reporting(5, "Create", "Succeeded"), 5, Succeeded, "words", ""},
		"the old Succeeded":            {reporting(4, "Reconcile", "Succeeded"), 5, Working, stale, waiting},
		"the old Failed":               {reporting(4, "Reconcile", "Failed"), 5, Working, stale, waiting},
		"ours, before someone else's":  {reporting(4, "Reconcile", "Succeeded"), 4, Succeeded, "words", ""},
		"failed, and retried by hand":  {reporting(4, "Reconcile", "Failed"), 4, Working, stale, waiting},
		"error":                        {reporting(5, "Create", "Error", "ERR_X"), 5, Working, "trying again: words; detail [ERR_X]", model.ReasonGardenerRetrying},
		"rate limit":                   {reporting(5, "Create", "Failed", gardener.ErrorInfraRateLimitsExceeded), 5, Working, "rate-limiting", "ERR_INFRA_RATE_LIMITS_EXCEEDED"},
		"half a migration":             {reporting(5, "Migrate", "Succeeded"), 5, Working, "words", waiting},
		"a whole migration":            {reporting(5, "Restore", "Succeeded"), 5, Succeeded, "words", ""},
		"failed without a code":        {reporting(5, "Create", "Failed"), 5, Failed, "operator's problem", model.ReasonGardenerFailed},
		"failed on the configuration":  {reporting(5, "Create", "Failed", gardener.ErrorConfigurationProblem), 5, Failed, "[ERR_CONFIGURATION_PROBLEM] (the customer's", "ERR_CONFIGURATION_PROBLEM"},
		"failed on the cloud's supply": {reporting(5, "Create", "Failed", gardener.ErrorInfraResourcesDepleted), 5, Failed, "cloud's problem", "ERR_INFRA_RESOURCES_DEPLETED"},
	} {
		status := OperationStatus(c.shoot, c.ours)
		assert.Equal(t, c.want, status.Outcome, name)
		assert.Equal(t, c.reason, status.Reason, name)
		assert.Contains(t, status.Description, c.says, name)
	}
}

func TestOnlyWhatCanEndAWaitIsNeedsReconcile(t *testing.T) {
	further := reporting(5, "Create", "Processing")
	further.Status.LastOperation.Progress++
	assert.False(t, NeedsReconcile(reporting(5, "Create", "Processing"), further))
	assert.True(t, NeedsReconcile(reporting(5, "Create", "Processing"), reporting(5, "Create", "Error")), "it changes the condition Healthy")
	assert.False(t, NeedsReconcile(reporting(5, "Create", "Succeeded"), reporting(5, "Create", "Succeeded")))
	assert.True(t, NeedsReconcile(reporting(5, "Create", "Processing"), reporting(5, "Create", "Succeeded")))
	assert.True(t, NeedsReconcile(reporting(5, "Create", "Processing"), reporting(5, "Create", "Failed")))
	assert.True(t, NeedsReconcile(reporting(4, "Create", "Succeeded"), reporting(5, "Create", "Succeeded")), "a watch may miss all that lies between")
}
