package gardenlet

import (
	"errors"
	"fmt"
	"testing"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/stretchr/testify/assert"

	"github.com/trellis-broker/trellis/localgarden/internal/cluster"
)

func TestOnlyAFullPoolEndsAnOperation(t *testing.T) {
	shoot := &gardener.Shoot{}
	setError(shoot, "Create", 66, errors.New("kube-apiserver stopped\n  a line of its log"))
	assert.Equal(t, gardener.LastOperationStateError, shoot.Status.LastOperation.State)
	assert.Equal(t, "kube-apiserver stopped", shoot.Status.LastOperation.Description)

	setError(shoot, "Create", 0, fmt.Errorf("deploying: %w", cluster.FullError{Limit: 8}))
	assert.Equal(t, gardener.LastOperationStateFailed, shoot.Status.LastOperation.State)
	assert.Equal(t, []gardener.ErrorCode{"ERR_INFRA_QUOTA_EXCEEDED"}, shoot.Status.LastErrors[0].Codes)
}

// Each write queues the Shoot again, so writing old news would never end.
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
