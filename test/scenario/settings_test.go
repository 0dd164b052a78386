package scenario

import (
	"fmt"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/internal/keyring"
	"github.com/trellis-broker/trellis/internal/testenv"
	"github.com/trellis-broker/trellis/test/harness"
)

func TestKeysAreRotatedWhileTheBrokerServes(t *testing.T) {
	w := newWorld(t).Start()
	w.Provision(w.ID, "aws", "")
	kubeconfigs := map[string]string{}
	for i := range 5 {
		kubeconfigs[fmt.Sprint(i)] = string(w.Bound(w.ID, fmt.Sprint(i), ""))
	}
	unchanged := func() {
		for id, kubeconfig := range kubeconfigs {
			assert.Equal(t, kubeconfig, w.Do(http.MethodGet, harness.BindingPath(w.ID, id), "").Credentials.Kubeconfig)
		}
	}
	newKey := keyring.Generate("new")
	w.Config.Secrets.EncryptionKeys = newKey + "," + harness.Secrets.EncryptionKeys
	w.Start()
	var readers sync.WaitGroup
	readers.Go(unchanged)
	rotation, err := w.Admin().RotateAllKeys(t.Context())
	readers.Wait()
	require.NoError(t, err)
	assert.Equal(t, "new 5", fmt.Sprint(rotation.Key, " ", rotation.Rotated))

	w.Config.Secrets.EncryptionKeys = newKey
	w.Start()
	unchanged()
}

func TestOldOperationsArePrunedAndEachStatusStays(t *testing.T) {
	w := newWorld(t).Start()
	w.Provision(w.ID, "aws", "")
	w.Update(w.ID, `{"name":"again"}`)
	w.Provision(w.ID+"-gone", "aws", "")
	w.Deprovision(w.ID + "-gone")
	require.Len(t, w.Runtime(w.ID).Operations, 2)

	w.Config.Retention = time.Millisecond
	w.Start()
	harness.Until(t, "the earlier ones are pruned", func() bool { return len(w.Runtime(w.ID).Operations)+len(w.Runtime(w.ID+"-gone").Operations) == 2 })
	assert.Equal(t, "update succeeded", w.Poll(w.ID, "").Description)
	assert.Equal(t, "deprovision succeeded", w.Poll(w.ID+"-gone", "").Description)
}

func TestTheKubeconfigLifetimeIsTheOneAskedFor(t *testing.T) {
	w := newWorld(t)
	w.Config.KubeconfigLifetime = 90 * time.Minute
	runtime := w.Start().Provision(w.ID, "aws", "")
	assert.WithinDuration(t, time.Now().Add(90*time.Minute), runtime.Secret.ExpiresAt, 2*time.Minute)
}

func TestCallsToTheGardenAreRateLimitedAndHonour429(t *testing.T) {
	const qps, instances = 5, 15
	w := newWorld(t)
	w.Config.GardenQPS = qps
	started := time.Now()
	w.Start()
	for i := range instances {
		w.Accepted(w.Put(fmt.Sprint(w.ID, i), "aws", ""))
	}
	harness.Until(t, "all are asked for", func() bool { return w.GardenProxy.Count(http.MethodPost, "/shoots") == instances })
	const burst, watches = 2 * qps, 2
	assert.LessOrEqual(t, len(w.GardenProxy.Requests()), int(time.Since(started).Seconds()*qps)+burst+watches+1)

	w.Config.GardenQPS = 1000
	w.Start()
	for i := range instances {
		w.Ends(fmt.Sprint(w.ID, i), "succeeded")
	}
	w.GardenProxy.Inject(testenv.Fault{Method: http.MethodPost, Path: "/shoots", Times: 1, Status: http.StatusTooManyRequests})
	w.Provision(w.ID, "aws", "")
	create := w.Step(w.ID, "Create_Shoot")
	assert.GreaterOrEqual(t, create.EndedAt.Sub(create.StartedAt), time.Second, "which is what Retry-After said")
	assert.Empty(t, create.Error)
}
