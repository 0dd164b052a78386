//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/trellis-broker/trellis/test/harness"
)

func TestABindingHasItsRoleAndNoMoreUntilItIsDeleted(t *testing.T) {
	s, id := newSite(t), harness.NewID()
	broker := s.serve()
	broker.Provision(id, "trial", "")
	defer broker.Deprovision(id)
	refused := func(kubeconfig []byte, args ...string) string {
		output, err := s.tryKubectl(kubeconfig, args...)
		assert.Error(t, err, output)
		return output
	}

	viewer := []byte(broker.Run("client", "bind", id, "viewer", "-c", `{"role":"view"}`))
	assert.Contains(t, s.kubectl(viewer, "get", "namespaces"), "kube-system")
	assert.Contains(t, refused(viewer, "create", "namespace", "mine"), "forbidden")

	editor := broker.Bound(id, "editor", `{"role":"edit","namespace":"team"}`)
	s.kubectl(editor, "create", "configmap", "inside")
	assert.Contains(t, refused(editor, "create", "configmap", "outside", "-n", "default"), "forbidden")

	successor := []byte(broker.Run("client", "bind", id, "successor", "--predecessor", "viewer"))
	s.kubectl(viewer, "get", "namespaces")
	broker.Run("client", "unbind", id, "viewer")
	refused(viewer, "get", "namespaces")
	harness.Until(t, "the token itself is refused", func() bool {
		output, _ := s.tryKubectl(viewer, "get", "--raw", "/api")
		return strings.Contains(output, "Unauthorized")
	})
	s.kubectl(successor, "get", "namespaces")
	s.kubectl(broker.Bound(id, "owner", ""), "create", "namespace", "mine")
}
