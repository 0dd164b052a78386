package gardenlet

import (
	"errors"
	"fmt"
	"testing"

	"github.com/gardener/gardener/pkg/api/core/v1beta1/helper"
	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/stretchr/testify/assert"

	"github.com/trellis-broker/trellis/localgarden/internal/cluster"
	"github.com/trellis-broker/trellis/localgarden/internal/seed"
)

func TestWhichErrorsEndAnOperation(t *testing.T) {
	coded := func(codes ...gardener.ErrorCode) error { return helper.NewErrorWithCodes(errors.New("no"), codes...) }
	for name, test := range map[string]struct {
		cause error
		state gardener.LastOperationState
		codes []gardener.ErrorCode
	}{
		"no code":      {errors.New("no"), "Error", nil},
		"may pass":     {coded("ERR_INFRA_RESOURCES_DEPLETED"), "Error", []gardener.ErrorCode{"ERR_INFRA_RESOURCES_DEPLETED"}},
		"rate limit":   {coded("ERR_INFRA_RATE_LIMITS_EXCEEDED"), "Failed", []gardener.ErrorCode{"ERR_INFRA_RATE_LIMITS_EXCEEDED"}},
		"a code twice": {coded("ERR_INFRA_UNAUTHORIZED", "ERR_INFRA_UNAUTHORIZED"), "Failed", []gardener.ErrorCode{"ERR_INFRA_UNAUTHORIZED"}},
		"timeout":      {seed.ErrTimedOut, "Failed", nil},
	} {
		shoot := &gardener.Shoot{}
		setError(shoot, "Create", 0, fmt.Errorf("deploying: %w\n  a line of a log", test.cause))
		assert.Equal(t, test.state, shoot.Status.LastOperation.State, name)
		assert.Equal(t, "deploying: "+test.cause.Error(), shoot.Status.LastOperation.Description, name)
		assert.Equal(t, test.codes, shoot.Status.LastErrors[0].Codes, name)
	}
}

// Each write enqueues the Shoot again, so writing an unchanged status would loop for ever.
func TestOldNewsChangesNothing(t *testing.T) {
	shoot := &gardener.Shoot{}
	report := func() {
		setError(shoot, "Create", 66, errors.New("down"))
		setHealth(shoot, cluster.State{Err: errors.New("down")})
	}
	report()
	before := shoot.DeepCopy()
	report()
	assert.Equal(t, before, shoot)
}

func TestHealthFollowsTheCluster(t *testing.T) {
	shoot := &gardener.Shoot{}
	setHealth(shoot, cluster.State{})
	assert.Empty(t, shoot.Status.Conditions)

	setHealth(shoot, cluster.State{URL: "https://127.0.0.1:20001"})
	assert.Equal(t, gardener.ConditionTrue, shoot.Status.Conditions[0].Status)

	setHealth(shoot, cluster.State{Err: errors.New("killed")})
	assert.Equal(t, gardener.ConditionFalse, shoot.Status.Conditions[0].Status)
	assert.Equal(t, "https://127.0.0.1:20001", shoot.Status.AdvertisedAddresses[0].URL)
}
