package scenario

import (
	"context"
	"net/http"
	"slices"
	"testing"

	"github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/trellis-broker/trellis/internal/doctor"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/simulator/landscape"
	"github.com/trellis-broker/trellis/internal/testenv"
	"github.com/trellis-broker/trellis/test/harness"
)

const confirmation = constants.ConfirmationDeletion

// requireDualApproval makes the project require it, until lift or the end of the test. It returns once the
// garden refuses to delete the given Shoot for whoever has confirmed that.
func requireDualApproval(t *testing.T, w *harness.World, shoot string) (lift func()) {
	ctx := context.WithoutCancel(t.Context())
	set := func(rules string) {
		patch := []byte(`{"spec":{"dualApprovalForDeletion":` + rules + `}}`)
		must(w.Garden.Gardener.Projects().Patch(ctx, landscape.Project, types.MergePatchType, patch, metav1.PatchOptions{}))(t)
	}
	set(`[{"resource":"shoots","selector":{}}]`)
	lift = func() { set("null") }
	t.Cleanup(lift)
	w.Garden.Annotate(shoot, confirmation, "true")
	harness.Until(t, "the garden enforces it", func() bool {
		return apierrors.IsForbidden(w.Garden.Shoots.Delete(ctx, shoot, metav1.DeleteOptions{DryRun: []string{metav1.DryRunAll}}))
	})
	w.Garden.Annotate(shoot, confirmation, "")
	return lift
}

func TestUnderDualApprovalNothingIsRemovedUntilAPersonConfirms(t *testing.T) {
	for step, catalog := range map[string]string{"Check_Deletion": kymaCatalog(t), "Delete_Shoot": ""} {
		t.Run(step, func(t *testing.T) {
			w := newWorld(t)
			if catalog != "" {
				w.UseCatalog(catalog)
			}
			runtime := w.Start().Provision(w.ID, "aws", "")
			name := runtime.Shoot.Name
			requireDualApproval(t, w, name)

			w.Accepted(w.Delete(w.ID))
			assert.Equal(t, step, w.WaitsFor(w.ID, model.ReasonApprovalRequired).Name)
			w.Says(w.ID, confirmation+"=true")
			assert.Equal(t, model.ReasonApprovalRequired, w.Runtime(w.ID).LastError.Reason)
			assert.NotContains(t, w.Garden.Get(name).Annotations, confirmation, "or a person's would not count")
			assert.Zero(t, w.ManagementProxy.Count(http.MethodDelete, ""))

			require.NoError(t, w.Garden.Secrets.Delete(t.Context(), runtime.Secret.Name, metav1.DeleteOptions{}))
			harness.Until(t, "the Secret is kept up meanwhile", func() bool { return w.Garden.SecretOf(runtime.RuntimeID) != nil })
			assert.Equal(t, 1, w.GardenProxy.Count(http.MethodDelete, name), "it does not keep trying")

			w.Garden.Annotate(name, confirmation, "true")
			w.Ends(w.ID, "succeeded")
			assert.Empty(t, w.Garden.ShootsOf(w.ID))
			assert.Nil(t, kymaOf(w, runtime.RuntimeID))
		})
	}
}

func TestADeletionGoesOnWhenTheProjectDropsDualApproval(t *testing.T) {
	w := newWorld(t).UseCatalog(kymaCatalog(t)).RetryFast(harness.Timeout, "Check_Deletion").Start()
	lift := requireDualApproval(t, w, w.Provision(w.ID, "aws", "").Shoot.Name)
	w.Accepted(w.Delete(w.ID))
	w.WaitsFor(w.ID, model.ReasonApprovalRequired)
	lift()
	w.Ends(w.ID, "succeeded")
}

func TestTheDoctorWarnsOfDualApproval(t *testing.T) {
	w := newWorld(t).Start()
	status := func() doctor.Status {
		checks := must(w.Admin().Doctor(t.Context()))(t).Checks
		return checks[slices.IndexFunc(checks, func(c doctor.Check) bool { return c.Name == "deletion approval" })].Status
	}
	assert.Equal(t, doctor.OK, status())
	requireDualApproval(t, w, w.Provision(w.ID, "aws", "").Shoot.Name)
	assert.Equal(t, doctor.Warning, status())
	w.GardenProxy.Inject(testenv.Fault{Path: "/projects/", Status: http.StatusForbidden})
	assert.Equal(t, doctor.Skipped, status())
}
