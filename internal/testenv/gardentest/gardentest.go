// Package gardentest lets a test play Gardener's part on the simulated or the local garden: stop the gardenlet
// from touching a Shoot, write the Shoot's status, and wait for it to reach a state.
package gardentest

import (
	"context"
	"fmt"
	"testing"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	gardenerclient "github.com/gardener/gardener/pkg/client/core/clientset/versioned/typed/core/v1beta1"
	securityclient "github.com/gardener/gardener/pkg/client/security/clientset/versioned/typed/security/v1alpha1"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/trellis-broker/trellis/internal/simulator/landscape"
)

// Garden acts on the project of the sample landscape. Its methods fail the test on any error.
type Garden struct {
	// Shoots and Accounts are clients for the project's namespace.
	Shoots   gardenerclient.ShootInterface
	Accounts securityclient.CredentialsBindingInterface
	Gardener gardenerclient.CoreV1beta1Interface
	Core     coreclient.CoreV1Interface

	t   testing.TB
	ctx context.Context // unlike the test's, it still works in a cleanup
}

// New returns a Garden for one test. The configuration needs an administrator's rights.
func New(t testing.TB, config *rest.Config) *Garden {
	t.Helper()
	g := &Garden{t: t, ctx: context.WithoutCancel(t.Context())}
	var err error
	g.Gardener, err = gardenerclient.NewForConfig(config)
	require.NoError(t, err)
	g.Core, err = coreclient.NewForConfig(config)
	require.NoError(t, err)
	security, err := securityclient.NewForConfig(config)
	require.NoError(t, err)
	g.Accounts = security.CredentialsBindings(landscape.Namespace)
	g.Shoots = g.Gardener.Shoots(landscape.Namespace)
	return g
}

// HoldProject makes the gardenlet leave every Shoot alone, also those made later, until
// ReleaseProject or the end of the test. A Shoot made meanwhile gets no seed and no finalizer.
func (g *Garden) HoldProject() {
	g.t.Helper()
	g.patchProject(annotationPatch(constants.ShootIgnore, "true"))
	g.t.Cleanup(g.ReleaseProject)
}

// ReleaseProject undoes HoldProject.
func (g *Garden) ReleaseProject() {
	g.t.Helper()
	g.patchProject(annotationPatch(constants.ShootIgnore, ""))
}

func (g *Garden) patchProject(patch string) {
	g.t.Helper()
	_, err := g.Core.Namespaces().Patch(g.ctx, landscape.Namespace, types.MergePatchType, []byte(patch), metav1.PatchOptions{})
	require.NoError(g.t, err)
}

// HoldShoot makes the gardenlet leave one Shoot alone until ReleaseShoot.
func (g *Garden) HoldShoot(name string) {
	g.t.Helper()
	g.Annotate(name, constants.ShootIgnore, "true")
}

// ReleaseShoot undoes HoldShoot. The gardenlet keeps a Succeeded or Failed status if it is for the current
// generation.
func (g *Garden) ReleaseShoot(name string) {
	g.t.Helper()
	g.Annotate(name, constants.ShootIgnore, "")
}

// Create creates a Shoot.
func (g *Garden) Create(shoot *gardener.Shoot) *gardener.Shoot {
	g.t.Helper()
	created, err := g.Shoots.Create(g.ctx, shoot, metav1.CreateOptions{})
	require.NoError(g.t, err)
	return created
}

// Get reads a Shoot.
func (g *Garden) Get(name string) *gardener.Shoot {
	g.t.Helper()
	shoot, err := g.Shoots.Get(g.ctx, name, metav1.GetOptions{})
	require.NoError(g.t, err)
	return shoot
}

// Patch applies a JSON merge patch to a Shoot.
func (g *Garden) Patch(name, patch string) *gardener.Shoot {
	g.t.Helper()
	shoot, err := g.Shoots.Patch(g.ctx, name, types.MergePatchType, []byte(patch), metav1.PatchOptions{})
	require.NoError(g.t, err)
	return shoot
}

// Annotate sets an annotation of a Shoot. An empty value removes it.
func (g *Garden) Annotate(name, key, value string) *gardener.Shoot {
	g.t.Helper()
	return g.Patch(name, annotationPatch(key, value))
}

// Delete confirms and asks for a Shoot's deletion, and does not wait for it.
func (g *Garden) Delete(name string) {
	g.t.Helper()
	g.Annotate(name, constants.ConfirmationDeletion, "true")
	require.NoError(g.t, g.Shoots.Delete(g.ctx, name, metav1.DeleteOptions{}))
}

func annotationPatch(key, value string) string {
	if value == "" {
		return fmt.Sprintf(`{"metadata":{"annotations":{%q:null}}}`, key)
	}
	return fmt.Sprintf(`{"metadata":{"annotations":{%q:%q}}}`, key, value)
}
