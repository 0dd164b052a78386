package simulator_test

import (
	"fmt"
	"runtime"
	"sync"
	"testing"
	"time"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/trellis-broker/trellis/internal/simulator"
	"github.com/trellis-broker/trellis/internal/simulator/kubeapi"
	"github.com/trellis-broker/trellis/internal/simulator/landscape"
	"github.com/trellis-broker/trellis/internal/testenv/gardentest"
)

// Behaviour that the simulator shares with the local garden is tested in test/contract.

func start(t testing.TB, pace time.Duration) (*simulator.Garden, *gardentest.Garden) {
	t.Helper()
	garden, err := simulator.Start(simulator.Options{Pace: pace})
	require.NoError(t, err)
	t.Cleanup(garden.Close)
	return garden, gardentest.New(t, garden.Config())
}

func configMapsIn(g *gardentest.Garden, shoot string) coreclient.ConfigMapInterface {
	return coreclient.NewForConfigOrDie(g.RuntimeConfig(shoot)).ConfigMaps(metav1.NamespaceDefault)
}

func TestKubeconfigReachesTheGardenAndProtobufIsRefused(t *testing.T) {
	garden, _ := start(t, 0)
	config, err := clientcmd.RESTConfigFromKubeConfig(garden.Kubeconfig())
	require.NoError(t, err)
	configMaps := coreclient.NewForConfigOrDie(config).ConfigMaps(metav1.NamespaceSystem)

	identity, err := configMaps.Get(t.Context(), "cluster-identity", metav1.GetOptions{})
	require.NoError(t, err)
	assert.Equal(t, "simulated", identity.Data["cluster-identity"])

	_, err = configMaps.Update(t.Context(), identity, metav1.UpdateOptions{})
	assert.ErrorContains(t, err, "send application/json")
}

func TestRuntimeFollowsItsShoot(t *testing.T) {
	_, g := start(t, 0)
	shoot := gardentest.NewShoot()
	name := g.WaitUntilSucceeded(g.Create(shoot).Name).Name
	configMaps := configMapsIn(g, name)
	_, err := configMaps.Create(t.Context(),
		&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "kept"}}, metav1.CreateOptions{})
	require.NoError(t, err)
	read := func(configMaps coreclient.ConfigMapInterface) metav1.StatusReason {
		_, err := configMaps.Get(t.Context(), "kept", metav1.GetOptions{})
		if err == nil {
			return "Found"
		}
		return apierrors.ReasonForError(err)
	}

	neighbour := g.WaitUntilSucceeded(g.Create(gardentest.NewShoot()).Name)
	assert.Equal(t, metav1.StatusReasonNotFound, read(configMapsIn(g, neighbour.Name)))

	g.Patch(name, `{"spec":{"hibernation":{"enabled":true}}}`)
	assert.True(t, g.WaitUntilSucceeded(name).Status.IsHibernated)
	assert.Equal(t, metav1.StatusReasonServiceUnavailable, read(configMaps))

	g.Patch(name, `{"spec":{"hibernation":{"enabled":false}}}`)
	assert.False(t, g.WaitUntilSucceeded(name).Status.IsHibernated)
	assert.EqualValues(t, "Found", read(configMaps))

	g.Delete(name)
	g.WaitUntilGone(name)
	assert.Equal(t, metav1.StatusReasonServiceUnavailable, read(configMaps))

	g.WaitUntilSucceeded(g.Create(shoot).Name)
	assert.Equal(t, metav1.StatusReasonNotFound, read(configMaps), "a new Shoot of the same name starts empty")
}

func TestMigration(t *testing.T) {
	_, g := start(t, 0)
	shoot := g.WaitUntilSucceeded(g.Create(gardentest.NewShoot()).Name)
	require.Equal(t, new("seed-a"), shoot.Spec.SeedName)

	shoot.Spec.SeedName = new("seed-b")
	bound, err := g.Bind(shoot)
	require.NoError(t, err)
	w, err := g.Shoots.Watch(t.Context(),
		metav1.ListOptions{ResourceVersion: bound.ResourceVersion, TimeoutSeconds: new(int64(60))})
	require.NoError(t, err)
	defer w.Stop()
	for _, want := range []string{"Migrate Processing", "Migrate Succeeded", "Restore Processing", "Restore Succeeded"} {
		event, open := <-w.ResultChan()
		require.True(t, open)
		shoot = event.Object.(*gardener.Shoot)
		assert.Equal(t, want, fmt.Sprint(shoot.Status.LastOperation.Type, " ", shoot.Status.LastOperation.State))
	}
	assert.Equal(t, new("seed-b"), shoot.Status.SeedName)
	assert.Equal(t, shoot.Generation, shoot.Status.ObservedGeneration)

	_, err = g.Gardener.Seeds().Patch(t.Context(), "seed-a", types.MergePatchType,
		[]byte(`{"spec":{"backup":null}}`), metav1.PatchOptions{})
	require.NoError(t, err)
	shoot.Spec.SeedName = new("seed-a")
	_, err = g.Bind(shoot)
	assert.True(t, apierrors.IsForbidden(err), "%v", err)
	assert.ErrorContains(t, err, "backup is not configured")
}

func TestALabelHoldsTheProjectToo(t *testing.T) {
	_, g := start(t, 0)
	label := func(value string) {
		patch := fmt.Appendf(nil, `{"metadata":{"labels":{"shoot.gardener.cloud/ignore":%s}}}`, value)
		_, err := g.Core.Namespaces().Patch(t.Context(), landscape.Namespace, types.MergePatchType,
			patch, metav1.PatchOptions{})
		require.NoError(t, err)
	}
	label(`"true"`)
	shoot := g.Create(gardentest.NewShoot())
	w, err := g.Shoots.Watch(t.Context(),
		metav1.ListOptions{ResourceVersion: shoot.ResourceVersion, TimeoutSeconds: new(int64(1))})
	require.NoError(t, err)
	_, written := <-w.ResultChan()
	assert.False(t, written, "the watch should time out without an event")

	label("null")
	g.WaitUntilSucceeded(shoot.Name)
}

func TestWritesDoNotHurryAnOperation(t *testing.T) {
	const pace = 300 * time.Millisecond
	_, g := start(t, pace)
	began := time.Now()
	name := g.Create(gardentest.NewShoot()).Name
	for i := range 10 {
		g.Annotate(name, "note", fmt.Sprint(i))
	}
	g.WaitUntilSucceeded(name)
	assert.GreaterOrEqual(t, time.Since(began), pace)
}

func TestAWaitingShootCostsNoGoroutine(t *testing.T) {
	const shoots = 200
	_, g := start(t, time.Hour)
	var last string
	for range shoots {
		last = g.Create(gardentest.NewShoot()).Name
	}
	g.WaitFor(last, func(shoot *gardener.Shoot) bool { return shoot.Status.LastOperation != nil })
	assert.Less(t, runtime.NumGoroutine(), shoots/2)
}

func TestConcurrentPatchesAreAllKeptAndAllWatched(t *testing.T) {
	const writers, each = 8, kubeapi.HistoryLength / 4 // together, more than the history holds
	_, g := start(t, 0)
	configMaps := g.Core.ConfigMaps(landscape.Namespace)
	shared, err := configMaps.Create(t.Context(),
		&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "shared"}}, metav1.CreateOptions{})
	require.NoError(t, err)
	w, err := configMaps.Watch(t.Context(),
		metav1.ListOptions{ResourceVersion: shared.ResourceVersion, TimeoutSeconds: new(int64(120))})
	require.NoError(t, err)
	defer w.Stop()

	var writing sync.WaitGroup
	for writer := range writers {
		writing.Go(func() {
			for i := 1; i <= each; i++ {
				_, err := configMaps.Patch(t.Context(), "shared", types.MergePatchType,
					fmt.Appendf(nil, `{"data":{"%d":"%d"}}`, writer, i), metav1.PatchOptions{})
				assert.NoError(t, err)
			}
		})
	}
	writing.Wait()

	for range writers * each {
		event, open := <-w.ResultChan()
		require.True(t, open)
		shared = event.Object.(*corev1.ConfigMap)
	}
	for writer := range writers {
		assert.Equal(t, fmt.Sprint(each), shared.Data[fmt.Sprint(writer)])
	}
}

// BenchmarkCreation measures a Shoot from its creation to Succeeded, and reports the memory that each one
// uses.
func BenchmarkCreation(b *testing.B) {
	_, g := start(b, 0)
	var last string
	for range b.N { // b.Loop would stop the clock before the gardenlet has caught up
		last = g.Create(gardentest.NewShoot()).Name
	}
	g.WaitUntilSucceeded(last)
	b.StopTimer()

	var memory runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&memory)
	b.ReportMetric(float64(memory.HeapAlloc)/float64(b.N), "heap-B/shoot")
}
