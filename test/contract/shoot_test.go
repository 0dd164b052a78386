package contract

import (
	"fmt"
	"net/http"
	"testing"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/trellis-broker/trellis/internal/simulator/landscape"
	"github.com/trellis-broker/trellis/internal/testenv/gardentest"
)

const (
	succeeded  = gardener.LastOperationStateSucceeded
	failed     = gardener.LastOperationStateFailed
	processing = gardener.LastOperationStateProcessing

	specChange = `{"spec":{"purpose":"development"}}`
)

func generation(t *testing.T, g garden) {
	name := g.heldShoot().Name
	assert.EqualValues(t, 1, g.SetStatus(name, gardentest.Status{State: succeeded, Progress: 100}).Generation)
	assert.EqualValues(t, 1, g.Annotate(name, "note", "outside the spec").Generation)

	shoot := g.Patch(name, specChange)
	assert.EqualValues(t, 2, shoot.Generation)
	assert.EqualValues(t, 1, shoot.Status.ObservedGeneration)
	assert.Equal(t, succeeded, shoot.Status.LastOperation.State, "the old outcome is still shown")
	assert.EqualValues(t, 2, g.Patch(name, specChange).Generation, "nothing changed")
	assert.EqualValues(t, 2, g.Patch(name, `{"spec":{"kubernetes":{"version":"1.35"}}}`).Generation, "it completes to the same")

	shoot = g.Patch(name, `{"status":{"observedGeneration":9}}`)
	assert.EqualValues(t, 1, shoot.Status.ObservedGeneration, "the status has its own subresource")
	shoot, err := g.Shoots.Patch(t.Context(), name, types.MergePatchType, []byte(`{"spec":{"purpose":"testing"}}`), metav1.PatchOptions{}, "status")
	require.NoError(t, err)
	assert.Equal(t, new(gardener.ShootPurposeDevelopment), shoot.Spec.Purpose, "which cannot change the spec")

	confined := g.Patch(name, `{"spec":{"purpose":"production","maintenance":{"confineSpecUpdateRollout":true}}}`)
	assert.EqualValues(t, 2, confined.Generation)
}

func operationAnnotation(t *testing.T, g garden) {
	for _, c := range []struct {
		state     gardener.LastOperationState // empty for no last operation
		operation string
		withSpec  bool
		raises    bool
		stays     bool
	}{
		{state: succeeded, operation: "reconcile", raises: true},
		{state: processing, operation: "reconcile", raises: true},
		{state: gardener.LastOperationStateError, operation: "reconcile", raises: true},
		{state: failed, operation: "retry", raises: true},
		{state: failed, operation: "reconcile", stays: true},
		{state: succeeded, operation: "retry", stays: true},
		{operation: "reconcile", stays: true},
		// The changed spec settles the question, and Gardener does not look at the annotation.
		{state: succeeded, operation: "reconcile", withSpec: true, raises: true, stays: true},
		{state: failed, operation: "retry", withSpec: true, raises: true, stays: true},
	} {
		row := fmt.Sprintf("%+v", c)
		before := g.heldShoot()
		if c.state != "" {
			g.SetStatus(before.Name, gardentest.Status{State: c.state})
		}
		spec := "{}"
		if c.withSpec {
			spec = `{"purpose":"development"}`
		}
		after := g.Patch(before.Name, fmt.Sprintf(`{"metadata":{"annotations":{%q:%q}},"spec":%s}`, constants.GardenerOperation, c.operation, spec))
		assert.Equal(t, c.raises, after.Generation == before.Generation+1, row)
		assert.Equal(t, c.stays, metav1.HasAnnotation(after.ObjectMeta, constants.GardenerOperation), row)
		if c.withSpec {
			next := g.Annotate(before.Name, "note", "unrelated")
			assert.Equal(t, after.Generation+1, next.Generation, "the annotation acts on the next write: %s", row)
			assert.NotContains(t, next.Annotations, constants.GardenerOperation, row)
		}
	}
}

func shootPreconditions(t *testing.T, g garden) {
	ctx, first := t.Context(), g.heldShoot()
	name := first.Name

	again := gardentest.NewShoot()
	again.Name = name
	_, err := g.Shoots.Create(ctx, again, metav1.CreateOptions{})
	assert.True(t, apierrors.IsAlreadyExists(err), "%v", err)

	refused(t, g.Shoots.Delete(ctx, name, metav1.DeleteOptions{}), forbidden, constants.ConfirmationDeletion)
	g.Annotate(name, constants.ConfirmationDeletion, "true")

	refused(t, g.tryPatch(t, name, fmt.Sprintf(`{"metadata":{"resourceVersion":%q}}`, first.ResourceVersion)), http.StatusConflict, "modified")
	refused(t, g.tryPatch(t, name, `{"metadata":{"uid":"another"}}`), invalid, "metadata.uid")
	refused(t, g.Shoots.Delete(ctx, name, *metav1.NewPreconditionDeleteOptions("another")), http.StatusConflict, "UID")

	require.NoError(t, g.Shoots.Delete(ctx, name, *metav1.NewPreconditionDeleteOptions(string(first.UID))))
	refused(t, g.tryPatch(t, name, specChange), http.StatusNotFound, name)
	assert.True(t, apierrors.IsNotFound(g.Shoots.Delete(ctx, name, metav1.DeleteOptions{})))
}

func binding(t *testing.T, g garden) {
	shoot := g.SetStatus(g.heldShoot().Name, gardentest.Status{State: gardener.LastOperationStatePending, Description: "No seed has room.", Stale: true})
	assert.Zero(t, shoot.Status.ObservedGeneration)

	shoot.Spec.SeedName = new("absent")
	_, err := g.Bind(shoot)
	refused(t, err, http.StatusInternalServerError, "absent")

	shoot.Spec.SeedName = new(landscape.Seeds()[1])
	bound, err := g.Bind(shoot)
	require.NoError(t, err)
	assert.Equal(t, shoot.Spec.SeedName, bound.Spec.SeedName)
	assert.Equal(t, shoot.Generation+1, bound.Generation)
	assert.Nil(t, bound.Status.LastOperation, "Pending ends with the binding")

	bound.Spec.SeedName = nil
	_, err = g.Bind(bound)
	refused(t, err, forbidden, "spec.seedName")
}

// migrationStatus needs no gardenlet that can migrate: it is about what the API server makes of the status.
func migrationStatus(t *testing.T, g garden) {
	name := g.heldShoot().Name
	g.Annotate(name, constants.ConfirmationDeletion, "true")

	halfway := g.SetStatus(name, gardentest.Status{Type: gardener.LastOperationTypeMigrate, State: succeeded, Progress: 100})
	assert.Equal(t, halfway.Status.ObservedGeneration+1, halfway.Generation)
	refused(t, g.Shoots.Delete(t.Context(), name, metav1.DeleteOptions{}), forbidden, "Migrate")

	g.SetStatus(name, gardentest.Status{Type: gardener.LastOperationTypeRestore, State: processing})
	refused(t, g.Shoots.Delete(t.Context(), name, metav1.DeleteOptions{}), forbidden, "Restore")
	refused(t, g.tryPatch(t, name, specChange), forbidden, "Restore")

	g.SetStatus(name, gardentest.Status{State: succeeded, Progress: 100})
	assert.NoError(t, g.Shoots.Delete(t.Context(), name, metav1.DeleteOptions{}))
}
