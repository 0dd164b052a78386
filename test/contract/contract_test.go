package contract

import (
	"net/http"
	"testing"
	"time"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/rest"

	"github.com/trellis-broker/trellis/internal/testenv/gardentest"
)

const (
	waitLimit    = time.Minute
	pollInterval = 10 * time.Millisecond
)

var dryRun = []string{metav1.DryRunAll}

type clause struct {
	name string
	test func(*testing.T, garden)
}

func runContract(t *testing.T, config *rest.Config) {
	config.ContentType = "application/json"

	// These two would disturb the others.
	t.Run("holding the project", func(t *testing.T) { holdingTheProject(t, newGarden(t, config)) })
	t.Run("expired watch", func(t *testing.T) { expiredWatch(t, newGarden(t, config)) })

	for _, c := range []clause{
		{"landscape", offersTheLandscape},
		{"creating objects", creatingObjects},
		{"updating objects", updatingObjects},
		{"deleting objects", deletingObjects},
		{"Kyma resources", kymaResources},
		{"selecting by label", selectingByLabel},
		{"watch list", watchList},
		{"informer", informer},
		{"completion", completion},
		{"refused creations", refusedCreations},
		{"refused updates", refusedUpdates},
		{"high availability", highAvailability},
		{"generation", generation},
		{"operation annotation", operationAnnotation},
		{"Shoot preconditions", shootPreconditions},
		{"binding", binding},
		{"migration status", migrationStatus},
		{"life of a Shoot", lifeOfAShoot},
		{"holding a Shoot", holdingAShoot},
		{"failed deletion", failedDeletion},
		{"admin kubeconfig", adminKubeconfig},
		{"inside a runtime", insideARuntime},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			c.test(t, newGarden(t, config))
		})
	}
}

type garden struct {
	*gardentest.Garden
	config *rest.Config
}

func newGarden(t *testing.T, config *rest.Config) garden {
	return garden{gardentest.New(t, config), config}
}

// heldShoot creates a Shoot that nobody but the test writes to.
func (g garden) heldShoot() *gardener.Shoot {
	shoot := gardentest.NewShoot()
	shoot.Annotations = map[string]string{constants.ShootIgnore: "true"}
	return g.Create(shoot)
}

func (g garden) readyShoot() *gardener.Shoot {
	return g.WaitUntilSucceeded(g.Create(gardentest.NewShoot()).Name)
}

// letGardenletWork returns once the gardenlet has done a whole creation, and so has had the time to
// do anything else that it meant to.
func (g garden) letGardenletWork() { g.readyShoot() }

func (g garden) tryPatch(t *testing.T, name, patch string) error {
	_, err := g.Shoots.Patch(t.Context(), name, types.MergePatchType, []byte(patch), metav1.PatchOptions{})
	return err
}

func randomName() string { return "t-" + rand.String(10) }

// refused asserts that err is a Kubernetes Status of the given code that mentions the given text.
func refused(t *testing.T, err error, code int, mentions string) {
	t.Helper()
	var status *apierrors.StatusError
	require.ErrorAs(t, err, &status)
	assert.EqualValues(t, code, status.Status().Code, err.Error())
	assert.ErrorContains(t, err, mentions)
	if code == http.StatusUnprocessableEntity {
		assert.NotEmpty(t, status.Status().Details.Causes, "a 422 lists its fields")
	}
}
