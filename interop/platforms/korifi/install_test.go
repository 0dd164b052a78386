package korifi

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"
	admission "k8s.io/api/admissionregistration/v1"
	authentication "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	rbac "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/kubernetes"

	"github.com/trellis-broker/trellis/internal/testenv"
	"github.com/trellis-broker/trellis/interop/platforms/rig"
)

const (
	rootNamespace = "cf"
	adminAccount  = "admin"
	adminRole     = "korifi-controllers-admin"
	// webhookAddress has the port that Korifi's controllers always use.
	webhookAddress = "127.0.0.1:9443"
)

// installation does what Korifi's Helm chart would, in the garden's API server.
type installation struct {
	t       *testing.T
	kubectl rig.CLI
	client  kubernetes.Interface
	// chart is the directory of the controllers' templates.
	chart string
}

func newInstallation(t *testing.T, garden *testenv.Garden) installation {
	t.Helper()
	client, err := kubernetes.NewForConfig(garden.Admin)
	require.NoError(t, err)
	return installation{
		t: t, client: client,
		kubectl: newKubectl(t, garden),
		chart:   filepath.Join(programs.Source(t, "code.cloudfoundry.org/korifi/api"), "helm", "korifi", "controllers"),
	}
}

// newKubectl returns the local garden's program, whose subcommand kubectl reaches the API server that Korifi uses.
func newKubectl(t *testing.T, garden *testenv.Garden) rig.CLI {
	return rig.NewCLI(t, garden.Binary, "KUBECONFIG="+garden.AdminKubeconfig, "HOME="+t.TempDir())
}

// createResources creates the CRDs, the roles and the root namespace.
func (i installation) createResources() {
	i.t.Helper()
	crds := filepath.Join(i.chart, "crds")
	i.kubectl.Run("kubectl", "create", "-f", crds, "-f", filepath.Join(i.chart, "cf_roles"))
	i.kubectl.Run("kubectl", "wait", "--for=condition=Established", "-f", crds)
	i.kubectl.Run("kubectl", "create", "namespace", rootNamespace)
}

// registerWebhooks registers the chart's webhooks at a loopback URL, in place of a Service.
func (i installation) registerWebhooks(ca []byte) {
	i.t.Helper()
	manifests, err := os.ReadFile(filepath.Join(i.chart, "manifests.yaml"))
	require.NoError(i.t, err)
	// The template that stands for the CA is not base64, so it would not decode.
	documents := yaml.NewYAMLToJSONDecoder(bytes.NewReader(caBundleLine.ReplaceAll(manifests, nil)))
	var mutating admission.MutatingWebhookConfiguration
	var validating admission.ValidatingWebhookConfiguration
	require.NoError(i.t, errors.Join(documents.Decode(&mutating), documents.Decode(&validating)))
	require.Equal(i.t, "MutatingWebhookConfiguration", mutating.Kind)
	require.Equal(i.t, "ValidatingWebhookConfiguration", validating.Kind)
	require.ErrorIs(i.t, documents.Decode(&metav1.TypeMeta{}), io.EOF)

	redirect := func(config *admission.WebhookClientConfig) {
		url := "https://" + webhookAddress + *config.Service.Path
		*config = admission.WebhookClientConfig{URL: &url, CABundle: ca}
	}
	for n := range mutating.Webhooks {
		redirect(&mutating.Webhooks[n].ClientConfig)
	}
	for n := range validating.Webhooks {
		redirect(&validating.Webhooks[n].ClientConfig)
	}
	ctx, registry := i.t.Context(), i.client.AdmissionregistrationV1()
	_, err = registry.MutatingWebhookConfigurations().Create(ctx, &mutating, metav1.CreateOptions{})
	require.NoError(i.t, err)
	_, err = registry.ValidatingWebhookConfigurations().Create(ctx, &validating, metav1.CreateOptions{})
	require.NoError(i.t, err)
}

var caBundleLine = regexp.MustCompile(`(?m)^ *caBundle:.*$`)

// createAdministrator makes a ServiceAccount that administers Korifi, and returns a token of it.
func (i installation) createAdministrator() string {
	i.t.Helper()
	ctx, accounts := i.t.Context(), i.client.CoreV1().ServiceAccounts(rootNamespace)
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: adminAccount}}
	_, err := accounts.Create(ctx, account, metav1.CreateOptions{})
	require.NoError(i.t, err)
	_, err = i.client.RbacV1().RoleBindings(rootNamespace).Create(ctx, &rbac.RoleBinding{
		ObjectMeta: metav1.ObjectMeta{
			Name: adminAccount, Annotations: map[string]string{"cloudfoundry.org/propagate-cf-role": "true"},
		},
		RoleRef:  rbac.RoleRef{APIGroup: rbac.GroupName, Kind: "ClusterRole", Name: adminRole},
		Subjects: []rbac.Subject{{Kind: rbac.ServiceAccountKind, Namespace: rootNamespace, Name: adminAccount}},
	}, metav1.CreateOptions{})
	require.NoError(i.t, err)
	token, err := accounts.CreateToken(ctx, adminAccount, &authentication.TokenRequest{}, metav1.CreateOptions{})
	require.NoError(i.t, err)
	return token.Status.Token
}
