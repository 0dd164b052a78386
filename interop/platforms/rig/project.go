package rig

import (
	"context"
	"regexp"
	"testing"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trellis-broker/trellis/internal/label"
	"github.com/trellis-broker/trellis/test/harness"
)

// Project is the garden's project as one story sees it. A story has at most one cluster at a time.
type Project struct {
	harness.Garden

	rig *Rig
	t   *testing.T
}

// Project returns the project, and fails the test if a Shoot is left in it at the end.
func (r *Rig) Project(t *testing.T) Project {
	p := Project{Garden: harness.Inspect(t, r.Garden.Admin), rig: r, t: t}
	t.Cleanup(func() {
		p.ClearFaults()
		assert.Empty(t, p.ShootNames(), "Shoots are left over")
		for _, name := range p.ShootNames() { // or they would fail the next story too
			p.Delete(name)
			p.WaitUntilGone(name)
		}
	})
	return p
}

// ShootNames lists every Shoot.
func (p Project) ShootNames() []string {
	p.t.Helper()
	list, err := p.Shoots.List(context.Background(), metav1.ListOptions{})
	require.NoError(p.t, err)
	var names []string
	for _, shoot := range list.Items {
		names = append(names, shoot.Name)
	}
	return names
}

// Shoot waits until there is a Shoot, and requires that it is the only one.
func (p Project) Shoot() *gardener.Shoot {
	p.t.Helper()
	var names []string
	Until(p.t, "there is a Shoot", func() bool {
		names = p.ShootNames()
		return len(names) > 0
	})
	require.Len(p.t, names, 1)
	return p.Get(names[0])
}

// InstanceID returns the id that the platform gave the only Shoot's instance.
func (p Project) InstanceID() string {
	p.t.Helper()
	return p.Shoot().Annotations[label.InstanceID]
}

// FailNextCreation makes Gardener fail to build the next Shoot, with an error that it does not retry.
func (p Project) FailNextCreation() {
	p.t.Helper()
	p.fault("add", "--next", "1", "--control-plane", "--fail", string(gardener.ErrorInfraQuotaExceeded))
}

// FailDeletion makes Gardener fail each attempt to delete the only Shoot, until ClearFaults.
func (p Project) FailDeletion() {
	p.t.Helper()
	p.fault("add", "--shoot", p.Shoot().Name, "--on", "delete",
		"--control-plane", "--fail", string(gardener.ErrorInfraDependencies))
}

// ClearFaults lets Gardener succeed again.
func (p Project) ClearFaults() {
	p.t.Helper()
	p.fault("clear")
}

func (p Project) fault(args ...string) {
	p.t.Helper()
	output, err := p.rig.localGarden(append([]string{"fault", "--dir", p.rig.Garden.Dir}, args...)...)
	require.NoError(p.t, err, output)
}

// Kubectl returns what kubectl prints when it runs with a binding's kubeconfig.
func (p Project) Kubectl(kubeconfig string, args ...string) (string, error) {
	p.t.Helper()
	require.NotEmpty(p.t, kubeconfig, "kubectl would call its default address")
	dir := p.t.TempDir()
	file := WriteFile(p.t, dir, "kubeconfig", kubeconfig)
	return p.rig.localGarden(append([]string{"kubectl", "--kubeconfig", file, "--cache-dir", dir}, args...)...)
}

// RequireAccess requires that kubectl can write to the cluster with a binding's kubeconfig.
func (p Project) RequireAccess(kubeconfig string) {
	p.t.Helper()
	output, err := p.Kubectl(kubeconfig, "create", "configmap", harness.NewID())
	require.NoError(p.t, err, output)
	require.Contains(p.t, output, "created")
}

// WaitUntilRevoked waits until the cluster refuses a kubeconfig. It remembers a good token for some seconds.
func (p Project) WaitUntilRevoked(kubeconfig string) {
	p.t.Helper()
	Until(p.t, "the cluster refuses the kubeconfig", func() bool {
		output, err := p.Kubectl(kubeconfig, "get", "configmaps")
		return err != nil && refusal.MatchString(output)
	})
}

var refusal = regexp.MustCompile(`Forbidden|Unauthorized|must be logged in`)
