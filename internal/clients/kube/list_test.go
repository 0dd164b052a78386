package kube

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
)

func onlyName(full *corev1.ConfigMap) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: full.Name}}
}

// listFrom lists ConfigMaps from a server that has these pages, by continue token.
func listFrom(t *testing.T, pages map[string]string) (*internalversion.List, error) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		query := r.URL.Query()
		assert.Equal(t, []string{"500", "ours", ""}, []string{query.Get("limit"), query.Get("labelSelector"), query.Get("resourceVersion")})
		fmt.Fprint(w, pages[query.Get("continue")])
	}))
	defer server.Close()
	names := &Cache[*corev1.ConfigMap]{Trim: onlyName}
	list, err := names.listWatch(Source[*corev1.ConfigMap]{
		Client: coreclient.NewForConfigOrDie(&rest.Config{Host: server.URL}).RESTClient(), Resource: "configmaps", LabelSelector: "ours",
		Empty: &corev1.ConfigMap{},
	}).ListWithContext(t.Context(), metav1.ListOptions{ResourceVersion: "0"})
	return list.(*internalversion.List), err
}

func TestAListIsReadInPagesAndTrimmedOnTheWay(t *testing.T) {
	list, err := listFrom(t, map[string]string{
		"":  `{"kind":"List","metadata":{"resourceVersion":"7","continue":"2"},"items":[{"metadata":{"name":"a"},"data":{"k":"v"}}]}`,
		"2": `{"items":null,"metadata":{"resourceVersion":"7","continue":"3"}}`,
		"3": `{"items":[{"metadata":{"name":"b"}}],"metadata":{"resourceVersion":"7"}}`,
	})
	require.NoError(t, err)
	assert.Equal(t, "7", list.ResourceVersion)
	require.Len(t, list.Items, 2)
	assert.Equal(t, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "a"}}, list.Items[0])
}

// Every object that a list leaves out would count as deleted.
func TestAListThatIsCutShortOrMalformedIsAnError(t *testing.T) {
	const whole = `{"metadata":{"resourceVersion":"7"},"items":[{"metadata":{"name":"a"}},{"metadata":{"name":"b"}}]}`
	pages := []string{"<html>", "[]", "null", "{}", `{"items":{}}`}
	for length := range len(whole) {
		pages = append(pages, whole[:length])
	}
	for _, page := range pages {
		_, err := listFrom(t, map[string]string{"": page})
		assert.Error(t, err, page)
	}
}

func TestAStreamedListIsTrimmedOnTheWay(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "true", r.URL.Query().Get("sendInitialEvents"))
		const event = `{"type":%q,"object":{"apiVersion":"v1","kind":"ConfigMap","metadata":{"resourceVersion":"7",%s}}}`
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, event, "ADDED", `"name":"a","labels":{"unread":"x"}`)
		fmt.Fprintf(w, event, "BOOKMARK", `"annotations":{"k8s.io/initial-events-end":"true"}`)
		assert.NoError(t, http.NewResponseController(w).Flush())
		<-r.Context().Done()
	}))
	defer server.Close()
	client, err := coreclient.NewForConfig(&rest.Config{Host: server.URL})
	require.NoError(t, err)

	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	names := &Cache[*corev1.ConfigMap]{Trim: onlyName, Listed: stop, Logger: slog.New(slog.DiscardHandler)}
	names.Run(ctx, Source[*corev1.ConfigMap]{Client: client.RESTClient(), Resource: "configmaps", Empty: &corev1.ConfigMap{}})

	cached, err := names.Get("a")
	require.NoError(t, err)
	assert.Equal(t, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "a"}}, cached)
}
