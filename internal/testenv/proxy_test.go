package testenv_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/trellis-broker/trellis/internal/simulator"
	"github.com/trellis-broker/trellis/internal/testenv"
)

const (
	waitLimit    = 30 * time.Second
	pollInterval = 5 * time.Millisecond
)

type proxied struct {
	*testenv.Proxy
	through, direct coreclient.SecretInterface
}

func newProxied(t *testing.T) proxied {
	garden, err := simulator.Start(simulator.Options{})
	require.NoError(t, err)
	t.Cleanup(garden.Close)
	proxy := testenv.NewProxy(t, garden.Config())
	return proxied{
		Proxy:   proxy,
		through: coreclient.NewForConfigOrDie(proxy.Config()).Secrets(metav1.NamespaceDefault),
		direct:  coreclient.NewForConfigOrDie(garden.Config()).Secrets(metav1.NamespaceDefault),
	}
}

func (p proxied) create(ctx context.Context, name string) error {
	_, err := p.through.Create(ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})
	return err
}

func (p proxied) arrived(ctx context.Context, name string) bool {
	_, err := p.direct.Get(ctx, name, metav1.GetOptions{})
	return err == nil
}

func TestProxyAddsCredentials(t *testing.T) {
	upstream := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = w.Write([]byte(r.Header.Get("Authorization")))
	}))
	defer upstream.Close()
	proxy := testenv.NewProxy(t, &rest.Config{
		Host: upstream.URL, BearerToken: "token", TLSClientConfig: rest.TLSClientConfig{Insecure: true},
	})

	config, err := clientcmd.BuildConfigFromFlags("", proxy.Kubeconfig())
	require.NoError(t, err)
	seen, err := coreclient.NewForConfigOrDie(config).RESTClient().Get().AbsPath("/version").DoRaw(t.Context())
	require.NoError(t, err)
	assert.Equal(t, "Bearer token", string(seen))
	assert.Equal(t, []testenv.Request{{Method: http.MethodGet, Path: "/version"}}, proxy.Requests())
}

func TestProxyAnswersWithAStatus(t *testing.T) {
	ctx, p := t.Context(), newProxied(t)
	p.Inject(testenv.Fault{Path: "/configmaps", Status: http.StatusInternalServerError})
	p.Inject(testenv.Fault{Method: http.MethodDelete, Status: http.StatusInternalServerError})
	p.Inject(testenv.Fault{
		Method: http.MethodPost, Path: "/secrets", Times: 2, Status: http.StatusForbidden, Message: "not now",
	})
	for range 2 {
		err := p.create(ctx, "a")
		assert.True(t, apierrors.IsForbidden(err))
		assert.EqualError(t, err, "not now")
	}
	require.NoError(t, p.create(ctx, "a"))

	lift := p.Inject(testenv.Fault{Status: http.StatusServiceUnavailable})
	for range 3 {
		assert.True(t, apierrors.IsServiceUnavailable(p.create(ctx, "b")))
	}
	lift()
	p.Inject(testenv.Fault{Times: 1, Status: http.StatusTooManyRequests})
	require.NoError(t, p.create(ctx, "b"), "client-go follows Retry-After")
	assert.Len(t, p.Requests(), 8)
}

func TestProxyDropsAReply(t *testing.T) {
	p := newProxied(t)
	p.Inject(testenv.Fault{Times: 1, DropReply: true})
	require.Error(t, p.create(t.Context(), "a"))
	assert.True(t, p.arrived(t.Context(), "a"))
}

func TestProxyForwardsABlockedRequestAfterItsClientLeft(t *testing.T) {
	p, gate := newProxied(t), make(chan struct{})
	p.Inject(testenv.Fault{Block: gate})
	ctx, leave := context.WithCancel(t.Context())
	result := make(chan error)
	go func() { result <- p.create(ctx, "late") }()
	require.Eventually(t, func() bool { return len(p.Requests()) == 1 }, waitLimit, pollInterval)
	leave()
	require.ErrorIs(t, <-result, context.Canceled)
	assert.False(t, p.arrived(t.Context(), "late"))

	close(gate)
	assert.Eventually(t, func() bool { return p.arrived(t.Context(), "late") }, waitLimit, pollInterval)
}

func TestProxyCutsWatches(t *testing.T) {
	for name, down := range map[string]bool{"CutWatches": false, "Down": true} {
		t.Run(name, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), waitLimit)
			defer cancel()
			p := newProxied(t)
			w, err := p.through.Watch(ctx, metav1.ListOptions{})
			require.NoError(t, err)
			require.NoError(t, p.create(ctx, "a"))
			assert.Equal(t, watch.Added, (<-w.ResultChan()).Type)
			assert.True(t, p.Requests()[0].Watch)

			if down {
				p.Down()
				require.Error(t, p.create(ctx, "b"))
				p.Up()
			} else {
				p.CutWatches()
			}
			require.NoError(t, p.create(ctx, "b"))
			for event := range w.ResultChan() {
				assert.Equal(t, watch.Error, event.Type)
			}
			assert.NoError(t, ctx.Err(), "the watch should end before its context")
		})
	}
}
