package harness_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/trellis-broker/trellis/internal/testenv"
	"github.com/trellis-broker/trellis/internal/testenv/gardentest"
	"github.com/trellis-broker/trellis/test/harness"
)

// The chaos test uses the same proxy on the local garden.
func TestAClusterHangsOrRefusesUntilTheFaultIsLifted(t *testing.T) {
	access := harness.Simulated(t)
	proxy := testenv.NewProxy(t, access.Admin)
	clusters, garden := harness.ProxyClusters(t, proxy), gardentest.New(t, proxy.Config())
	newCluster := func() (shoot string, list func() error) {
		shoot = garden.WaitUntilSucceeded(garden.Create(gardentest.NewShoot()).Name).Name
		namespaces := coreclient.NewForConfigOrDie(garden.RuntimeConfig(shoot)).Namespaces()
		return shoot, func() error {
			_, err := namespaces.List(t.Context(), metav1.ListOptions{})
			return err
		}
	}
	shoot, list := newCluster()
	_, listOther := newCluster()

	lift, answered := clusters.Hang(shoot), make(chan error, 1)
	go func() { answered <- list() }()
	harness.Until(t, "the request has arrived", func() bool { return len(clusters.Requests(shoot)) == 1 })
	require.NoError(t, listOther())
	require.Empty(t, answered)
	lift()
	require.NoError(t, <-answered)

	lift = clusters.Inject(harness.AllClusters, testenv.Fault{Path: "/namespaces", Status: http.StatusForbidden})
	assert.True(t, apierrors.IsForbidden(list()))
	assert.True(t, apierrors.IsForbidden(listOther()))
	lift()
	assert.NoError(t, list())
}
