package actuator

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	extensionscontroller "github.com/gardener/gardener/extensions/pkg/controller"
	"github.com/gardener/gardener/pkg/api/core/v1beta1/helper"
	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	extensions "github.com/gardener/gardener/pkg/apis/extensions/v1alpha1"
	"github.com/gardener/gardener/pkg/utils"
	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trellis-broker/trellis/localgarden/internal/cluster"
	"github.com/trellis-broker/trellis/localgarden/internal/fault"
	"github.com/trellis-broker/trellis/localgarden/internal/kube"
)

// ControlPlaneStatus is a ControlPlane's provider status.
type ControlPlaneStatus struct {
	metav1.TypeMeta
	// URL is the API server's address. A hibernated cluster comes back at the same one.
	URL string `json:"url"`
}

// controlPlaneState is passed from the old seed to the new one in a migration. It only identifies the data and
// keys. Those stay in the garden's directory, which stands in for the backup bucket.
type controlPlaneState struct {
	metav1.TypeMeta
	Storage  string `json:"storage"`
	CADigest string `json:"caDigest"`
}

func stateOf(c *cluster.Cluster) controlPlaneState {
	return controlPlaneState{
		TypeMeta: metav1.TypeMeta{APIVersion: APIVersion, Kind: "ControlPlaneState"},
		Storage:  c.ID(),
		CADigest: utils.ComputeSHA256Hex(c.Keys().Identity()),
	}
}

// controlPlanes runs a Shoot's API server.
type controlPlanes struct{ dependencies }

func (a controlPlanes) Reconcile(ctx context.Context, _ logr.Logger, plane *extensions.ControlPlane, of *extensionscontroller.Cluster) (bool, error) {
	if err := a.faults.Strike(ctx, of.Shoot.Name, fault.Site{On: fault.Reconcile}); err != nil {
		return false, err
	}
	return false, a.run(ctx, plane, of.Shoot)
}

// Restore fails if the migrated cluster's data is gone, instead of starting an empty cluster. A Shoot that
// never had a cluster has no state, and gets a new cluster.
func (a controlPlanes) Restore(ctx context.Context, _ logr.Logger, plane *extensions.ControlPlane, of *extensionscontroller.Cluster) (bool, error) {
	if err := a.faults.Strike(ctx, of.Shoot.Name, fault.Site{On: fault.Restore}); err != nil {
		return false, err
	}
	if plane.Status.State != nil {
		var state controlPlaneState
		if err := json.Unmarshal(plane.Status.State.Raw, &state); err != nil {
			return false, fmt.Errorf("read the control plane's state: %w", err)
		}
		if c := a.clusters.Find(of.Shoot.Name, of.Shoot.UID); c == nil || stateOf(c) != state {
			return false, helper.NewErrorWithCodes(
				fmt.Errorf("the garden's directory no longer holds the cluster that was saved as %s", state.Storage), gardener.ErrorInfraDependencies)
		}
	}
	return false, a.run(ctx, plane, of.Shoot)
}

func (a controlPlanes) Migrate(ctx context.Context, _ logr.Logger, plane *extensions.ControlPlane, of *extensionscontroller.Cluster) error {
	if err := a.faults.Strike(ctx, of.Shoot.Name, fault.Site{On: fault.Migrate}); err != nil {
		return err
	}
	c := a.clusters.Find(of.Shoot.Name, of.Shoot.UID)
	if c == nil {
		return nil
	}
	a.clusters.Release(of.Shoot.Name)
	state, err := json.Marshal(stateOf(c))
	if err != nil {
		return err
	}
	patch := client.MergeFrom(plane.DeepCopy())
	plane.Status.State = &runtime.RawExtension{Raw: state}
	return a.seed.Status().Patch(ctx, plane, patch)
}

func (a controlPlanes) Delete(ctx context.Context, log logr.Logger, plane *extensions.ControlPlane, of *extensionscontroller.Cluster) error {
	if err := a.faults.Strike(ctx, of.Shoot.Name, fault.Site{On: fault.Delete}); err != nil {
		return err
	}
	return a.ForceDelete(ctx, log, plane, of)
}

func (a controlPlanes) ForceDelete(ctx context.Context, _ logr.Logger, _ *extensions.ControlPlane, of *extensionscontroller.Cluster) error {
	return a.clusters.Remove(ctx, of.Shoot.Name)
}

// run starts or stops the API server as the Shoot specifies, and reports its address.
func (a controlPlanes) run(ctx context.Context, plane *extensions.ControlPlane, shoot *gardener.Shoot) error {
	c, err := a.switchOnOrOff(ctx, shoot)
	if _, full := errors.AsType[cluster.FullError](err); full {
		return helper.NewErrorWithCodes(err, gardener.ErrorInfraQuotaExceeded)
	}
	if err != nil {
		return err
	}
	state, err := await(ctx, c)
	if err != nil {
		return err
	}
	// Only sweep on Reconcile: a new cluster has no stale configs, and a restored one has no Extensions yet.
	if state.Admin != nil && plane.Status.LastOperation.Type == gardener.LastOperationTypeReconcile {
		if err := a.sweepConfigs(ctx, state.Admin, shoot.Name, plane.Namespace); err != nil {
			return err
		}
	}

	status, err := json.Marshal(ControlPlaneStatus{TypeMeta: metav1.TypeMeta{APIVersion: APIVersion, Kind: "ControlPlaneStatus"}, URL: state.URL})
	if err != nil {
		return err
	}
	patch := client.MergeFrom(plane.DeepCopy())
	plane.Status.ProviderStatus = &runtime.RawExtension{Raw: status}
	return a.seed.Status().Patch(ctx, plane, patch)
}

func (a controlPlanes) switchOnOrOff(ctx context.Context, shoot *gardener.Shoot) (*cluster.Cluster, error) {
	if helper.HibernationIsEnabled(shoot) {
		if err := a.rotate(shoot); err != nil {
			return nil, err
		}
		return a.clusters.Hibernate(ctx, shoot.Name, shoot.UID)
	}
	authentication, err := a.authentication(ctx, shoot)
	if err != nil {
		return nil, err
	}
	if err := a.rotate(shoot); err != nil {
		return nil, err
	}
	return a.clusters.Ensure(ctx, shoot.Name, shoot.UID, authentication)
}

// rotate gives the cluster new keys beside the old ones from Preparing on, and drops the old ones at Completing.
func (a controlPlanes) rotate(shoot *gardener.Shoot) error {
	overlap := func(phase gardener.CredentialsRotationPhase) bool {
		return phase == gardener.RotationPreparing || phase == gardener.RotationPrepared
	}
	return a.clusters.Rotate(shoot.Name, shoot.UID, kube.Rotation{
		Authorities:       overlap(helper.GetShootCARotationPhase(shoot.Status.Credentials)),
		ServiceAccountKey: overlap(helper.GetShootServiceAccountKeyRotationPhase(shoot.Status.Credentials)),
	})
}

// await waits for the cluster. It drops the log lines from a process's error, because customers read the
// status.
func await(ctx context.Context, c *cluster.Cluster) (cluster.State, error) {
	state := c.Await(ctx)
	if state.Err != nil {
		line, _, _ := strings.Cut(state.Err.Error(), "\n")
		return state, errors.New(line)
	}
	return state, nil
}
