package bootstrap

import (
	"fmt"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/charts"
)

func manifest(kind, metadata string) *fstest.MapFile {
	return &fstest.MapFile{Data: fmt.Appendf(nil, "apiVersion: rbac.authorization.k8s.io/v1\nkind: %s\nmetadata: {%s}\n", kind, metadata)}
}

func TestEachRoleIsBoundInItsChartsNamespace(t *testing.T) {
	objects, err := readRights(fstest.MapFS{
		"trellis-garden/rights/a.yaml": manifest("Role", "name: a"),
		"trellis-garden/rights/b.yaml": manifest("Role", "name: b, namespace: kube-system"),
		"trellis-garden/rights/c.yaml": manifest("ClusterRole", "name: c"),
		"trellis/rights/d.yaml":        manifest("Role", "name: d"),
	})
	require.NoError(t, err)
	var got []string
	for _, o := range objects {
		got = append(got, fmt.Sprintf("%s %s/%s", o.GetObjectKind().GroupVersionKind().Kind, o.GetNamespace(), o.GetName()))
	}
	assert.Equal(t, []string{
		"Role garden-dev/a", "RoleBinding garden-dev/a",
		"Role kube-system/b", "RoleBinding kube-system/b",
		"ClusterRole /c", "ClusterRoleBinding /c",
		"Role kcp-system/d", "RoleBinding kcp-system/d",
	}, got)
}

func TestAFileThatIsNoRoleIsNamed(t *testing.T) {
	_, err := readRights(fstest.MapFS{"trellis-garden/rights/a.yaml": manifest("RoleBinding", "name: a")})
	assert.ErrorContains(t, err, "trellis-garden/rights/a.yaml: found a RoleBinding")
}

func TestTheChartsRightsCanBeRead(t *testing.T) {
	objects, err := readRights(charts.Rights)
	require.NoError(t, err)
	assert.NotEmpty(t, objects)
}
