//go:build e2e

package shipping

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const allRights = "--set=rights.landscape=true,rights.identity=true,rights.migration=true"

func TestChartsPassLint(t *testing.T) {
	for _, args := range [][]string{{brokerChart, required}, {brokerChart, required, everything}, {gardenChart}, {gardenChart, allRights}} {
		assert.Contains(t, run(t, helm(t, append([]string{"lint", "--strict"}, args...)...)), "0 chart(s) failed")
	}
}

func TestChartsRefuseBadValues(t *testing.T) {
	for _, c := range []struct{ chart, set, named string }{
		{brokerChart, "replica=3", "replica"},
		{brokerChart, "ingress.enable=true", "enable"},
		{brokerChart, "replicas=two", "replicas"},
		{brokerChart, "project=", "project"},
		{brokerChart, "credentials.existingSecret=", "credentials"},
		{brokerChart, "database.existingSecret=null", "database"},
		{brokerChart, "garden.existingSecret=", "garden"},
		{brokerChart, "credentials.password=secret", "password"},
		{brokerChart, "ingress.enabled=true", "host"},
		{brokerChart, "oidc.issuer=https://issuer.example.com", "audience"},
		{brokerChart, "tls.clientCASecret=authority", "existingSecret"},
		{brokerChart, "tls.clientSubjects={platform}", "clientCASecret"},
		{brokerChart, "serviceMonitor.enabled=true", "adminFrom"},
		{gardenChart, "rights.migrate=true", "migrate"},
		{gardenChart, "serviceAccount.create=false,serviceAccount.name=", "subjects"},
	} {
		t.Run(c.set, func(t *testing.T) {
			args := []string{"template", c.chart, "--set", c.set}
			if c.chart == brokerChart {
				args = append(args, required)
			}
			output, err := helm(t, args...).CombinedOutput()
			require.Error(t, err)
			assert.Contains(t, string(output), c.named)
		})
	}
}

func TestANewCatalogReplacesThePods(t *testing.T) {
	pods := func(description string) corev1.PodTemplateSpec {
		return only[appsv1.Deployment](t, render(t, brokerChart, required, "--set=catalog.x-note="+description), "Deployment").Spec.Template
	}
	first, again := pods("old"), pods("old")
	assert.Equal(t, first, again)
	assert.NotEqual(t, first, pods("new"))
}

func TestTheAdminPortStaysInside(t *testing.T) {
	policy := only[networkingv1.NetworkPolicy](t, render(t, brokerChart, required), "NetworkPolicy")
	require.Len(t, policy.Spec.Ingress, 1)
	require.Len(t, policy.Spec.Ingress[0].Ports, 1)
	assert.Equal(t, "broker", policy.Spec.Ingress[0].Ports[0].Port.String())

	manifests := render(t, brokerChart, required, everything)
	services := objects[corev1.Service](t, manifests, "Service")
	require.Len(t, services, 2)
	broker, admin := services[0], services[1]
	assert.Equal(t, corev1.ServiceTypeLoadBalancer, broker.Spec.Type)
	require.Len(t, broker.Spec.Ports, 1)
	assert.Equal(t, "broker", broker.Spec.Ports[0].TargetPort.String())
	assert.Empty(t, admin.Spec.Type)
	assert.Equal(t, broker.Name, only[networkingv1.Ingress](t, manifests, "Ingress").Spec.Rules[0].HTTP.Paths[0].Backend.Service.Name)

	monitor := only[struct {
		Spec struct{ Selector metav1.LabelSelector }
	}](t, manifests, "ServiceMonitor")
	assert.Subset(t, admin.Labels, monitor.Spec.Selector.MatchLabels)
	assert.NotSubset(t, broker.Labels, monitor.Spec.Selector.MatchLabels)
}

func TestTheGardenChartStaysInTheProjectByDefault(t *testing.T) {
	manifests := render(t, gardenChart, "--namespace=garden-dev")
	assert.Empty(t, objects[rbacv1.ClusterRole](t, manifests, "ClusterRole"))
	role := only[rbacv1.Role](t, manifests, "Role")
	assert.Equal(t, "garden-dev", role.Namespace)
	assert.Contains(t, role.Rules, rbacv1.PolicyRule{
		APIGroups: []string{""}, Resources: []string{"namespaces"}, ResourceNames: []string{"garden-dev"}, Verbs: []string{"get"},
	}, "a member cannot grant more")
}
