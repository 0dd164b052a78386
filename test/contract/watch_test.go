package contract

import (
	"context"
	"fmt"
	"testing"
	"time"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"

	"github.com/trellis-broker/trellis/internal/testenv/gardentest"
)

func nextEvent(t *testing.T, w watch.Interface) watch.Event {
	t.Helper()
	select {
	case event, open := <-w.ResultChan():
		require.True(t, open, "the watch has ended")
		return event
	case <-time.After(waitLimit):
		require.FailNow(t, "no event came")
		return watch.Event{}
	}
}

func expectEvent(t *testing.T, w watch.Interface, kind watch.EventType, name string) *gardener.Shoot {
	t.Helper()
	event := nextEvent(t, w)
	require.Equal(t, kind, event.Type, "%v", event.Object)
	shoot := event.Object.(*gardener.Shoot)
	require.Equal(t, name, shoot.Name)
	return shoot
}

func (g garden) setGroup(shoot, group string) {
	g.Patch(shoot, fmt.Sprintf(`{"metadata":{"labels":{"group":%q}}}`, group))
}

func selectingByLabel(t *testing.T, g garden) {
	group, first, second := randomName(), g.heldShoot().Name, g.heldShoot().Name
	g.setGroup(first, group)
	options := metav1.ListOptions{LabelSelector: "group=" + group}
	list, err := g.Shoots.List(t.Context(), options)
	require.NoError(t, err)
	require.Len(t, list.Items, 1)
	assert.Equal(t, first, list.Items[0].Name)

	// These happen before the watch begins, which must find them by the list's version.
	g.Annotate(second, "note", "unseen")
	g.setGroup(second, group)
	g.setGroup(first, "another")

	options.ResourceVersion = list.ResourceVersion
	w, err := g.Shoots.Watch(t.Context(), options)
	require.NoError(t, err)
	defer w.Stop()
	expectEvent(t, w, watch.Added, second)
	expectEvent(t, w, watch.Deleted, first)

	g.Delete(second)
	confirmed := expectEvent(t, w, watch.Modified, second)
	assert.Equal(t, "true", confirmed.Annotations[constants.ConfirmationDeletion])
	expectEvent(t, w, watch.Deleted, second)
}

func watchList(t *testing.T, g garden) {
	group, name := randomName(), g.heldShoot().Name
	g.setGroup(name, group)
	w, err := g.Shoots.Watch(t.Context(), metav1.ListOptions{
		LabelSelector:        "group=" + group,
		SendInitialEvents:    new(true),
		AllowWatchBookmarks:  true,
		ResourceVersionMatch: metav1.ResourceVersionMatchNotOlderThan,
	})
	require.NoError(t, err)
	defer w.Stop()

	expectEvent(t, w, watch.Added, name)
	bookmark := expectEvent(t, w, watch.Bookmark, "")
	assert.Equal(t, "true", bookmark.Annotations[metav1.InitialEventsAnnotationKey])
	assert.NotEmpty(t, bookmark.ResourceVersion)
}

func expiredWatch(t *testing.T, g garden) {
	name := g.heldShoot().Name
	// How much a server remembers is its own affair, so write until it has forgotten the beginning.
	for round := range 20 {
		w, err := g.Shoots.Watch(t.Context(), metav1.ListOptions{ResourceVersion: "1"})
		require.NoError(t, err)
		event := nextEvent(t, w)
		w.Stop()
		if event.Type == watch.Error {
			assert.True(t, apierrors.IsResourceExpired(apierrors.FromObject(event.Object)), "%v", event.Object)
			return
		}
		for i := range 100 {
			g.Annotate(name, "note", fmt.Sprint(round, i))
		}
	}
	t.Fatal("the first version never expired")
}

func informer(t *testing.T, g garden) {
	before := g.heldShoot()
	shoots := cache.NewSharedInformer(&cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			t.Error("the informer fell back from a watch list to a list")
			return g.Shoots.List(ctx, options)
		},
		WatchFuncWithContext: g.Shoots.Watch,
	}, &gardener.Shoot{}, 0)
	go shoots.RunWithContext(t.Context())
	cached := func(shoot *gardener.Shoot) *gardener.Shoot {
		item, _, _ := shoots.GetStore().Get(shoot)
		found, _ := item.(*gardener.Shoot)
		return found
	}

	require.Eventually(t, shoots.HasSynced, waitLimit, pollInterval)
	assert.NotNil(t, cached(before))

	after := g.heldShoot()
	g.SetStatus(after.Name, gardentest.Status{State: gardener.LastOperationStateProcessing, Progress: 42})
	g.Delete(before.Name)
	require.Eventually(t, func() bool { return cached(before) == nil }, waitLimit, pollInterval)
	assert.EqualValues(t, 42, cached(after).Status.LastOperation.Progress)
}
