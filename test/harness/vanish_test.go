package harness_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/trellis-broker/trellis/internal/clients/kube"
	"github.com/trellis-broker/trellis/internal/testenv"
	"github.com/trellis-broker/trellis/internal/testenv/gardentest"
	"github.com/trellis-broker/trellis/test/harness"
)

func TestAHiddenShootIsGoneForTheProxysClientsUntilItIsShown(t *testing.T) {
	access := harness.Simulated(t)
	garden, proxy := harness.Inspect(t, access.Admin), testenv.NewProxy(t, access.Broker)
	hider, shoots := harness.NewShootHider(garden, proxy), gardentest.New(t, proxy.Config()).Shoots
	shoot := garden.WaitUntilSucceeded(garden.Create(gardentest.NewShoot()).Name)
	events, err := shoots.Watch(t.Context(), metav1.ListOptions{TimeoutSeconds: new(int64(harness.Timeout.Seconds()))})
	require.NoError(t, err)
	defer events.Stop()
	expect := func(event watch.EventType, listed int) {
		t.Helper()
		require.Equal(t, event, (<-events.ResultChan()).Type)
		list, err := shoots.List(t.Context(), metav1.ListOptions{})
		require.NoError(t, err)
		assert.Len(t, list.Items, listed)
		_, err = shoots.Get(t.Context(), shoot.Name, metav1.GetOptions{})
		assert.Equal(t, listed == 0, kube.Gone(err), err)
	}
	expect(watch.Added, 1)

	show := hider.Hide(shoot.Name)
	expect(watch.Deleted, 0)
	assert.Equal(t, shoot.UID, garden.Get(shoot.Name).UID)

	show()
	expect(watch.Added, 1)
}
