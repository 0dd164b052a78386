//go:build e2e

package shipping

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/yaml"

	"github.com/trellis-broker/trellis/internal/testenv"
	"github.com/trellis-broker/trellis/test/harness"
)

// cluster is a namespace of the local garden, for which the test plays the kubelet.
type cluster struct {
	harness.Garden
	local     *testenv.Garden
	namespace string
	t         *testing.T
}

func newCluster(t *testing.T, local *testenv.Garden, namespace string) cluster {
	c := cluster{harness.Inspect(t, local.Admin), local, namespace, t}
	_, err := c.Core.Namespaces().Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		Name: namespace, Labels: map[string]string{"pod-security.kubernetes.io/enforce": "restricted"},
	}}, metav1.CreateOptions{})
	require.NoError(t, err)
	return c
}

func (c cluster) kubectl(args ...string) *exec.Cmd {
	return exec.Command(c.local.Binary, append([]string{"kubectl", "--kubeconfig", c.local.AdminKubeconfig, "--cache-dir", c.t.TempDir()}, args...)...)
}

// apply has the API server refuse unknown fields, and whatever it would warn of.
func (c cluster) apply(manifests string) {
	c.t.Helper()
	command := c.kubectl("apply", "--server-side", "--validate=strict", "--warnings-as-errors", "--filename=-")
	command.Stdin = strings.NewReader(manifests)
	run(c.t, command)
}

func (c cluster) secret(name string, data map[string]string) {
	c.t.Helper()
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: name}, StringData: data}
	_, err := c.Core.Secrets(c.namespace).Create(c.t.Context(), secret, metav1.CreateOptions{})
	require.NoError(c.t, err)
}

// access returns a ServiceAccount's token, and a kubeconfig that reads it from the file beside it.
func (c cluster) access(namespace, account string) map[string]string {
	c.t.Helper()
	kubeconfig, err := clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"it": {Server: c.local.Admin.Host, CertificateAuthorityData: c.local.Admin.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"it": {TokenFile: "token"}},
		Contexts:       map[string]*clientcmdapi.Context{"it": {Cluster: "it", AuthInfo: "it"}},
		CurrentContext: "it",
	})
	require.NoError(c.t, err)
	return map[string]string{"kubeconfig": string(kubeconfig), "token": run(c.t, c.kubectl("-n", namespace, "create", "token", account))}
}

// admit asks whether the namespace would take a pod. It judges pods only, not Deployments.
func (c cluster) admit(spec corev1.PodSpec) error {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "pod"}, Spec: spec}
	_, err := c.Core.Pods(c.namespace).Create(c.t.Context(), pod, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	return err
}

func (c cluster) podSpec() corev1.PodSpec {
	c.t.Helper()
	var deployment appsv1.Deployment
	require.NoError(c.t, yaml.Unmarshal([]byte(run(c.t, c.kubectl("-n", c.namespace, "get", "deployment", "trellis", "-o=yaml"))), &deployment))
	return deployment.Spec.Template.Spec
}

// start runs a pod's container as a process, with a directory for each volume and a loopback port
// for each of its own. The token of its account stands in for the in-cluster configuration.
func (c cluster) start(pod corev1.PodSpec) (replica *harness.Replica, addresses map[string]string) {
	c.t.Helper()
	container, volumes := pod.Containers[0], map[string]string{}
	for _, volume := range pod.Volumes {
		volumes[volume.Name] = c.directory(c.content(volume))
	}
	var pairs []string
	for _, mount := range container.VolumeMounts {
		pairs = append(pairs, mount.MountPath+"/", volumes[mount.Name]+"/")
	}
	addresses = map[string]string{}
	for _, port := range container.Ports {
		free, err := testenv.FreePort()
		require.NoError(c.t, err)
		addresses[port.Name] = fmt.Sprint("127.0.0.1:", free)
		pairs = append(pairs, fmt.Sprint("0.0.0.0:", port.ContainerPort), addresses[port.Name])
	}
	here := strings.NewReplacer(pairs...)

	command := harness.Trellis(c.t)
	command.Env = []string{"TRELLIS_MANAGEMENT_KUBECONFIG=" + filepath.Join(c.directory(c.access(c.namespace, pod.ServiceAccountName)), "kubeconfig")}
	for _, variable := range container.Env {
		command.Env = append(command.Env, variable.Name+"="+here.Replace(variable.Value))
	}
	for _, arg := range container.Args {
		require.NotContains(c.t, here.Replace(arg), "0.0.0.0", "the container declares no such port")
		command.Args = append(command.Args, here.Replace(arg))
	}
	return harness.ServeCommand(c.t, command), addresses
}

func (c cluster) content(volume corev1.Volume) map[string]string {
	c.t.Helper()
	switch {
	case volume.ConfigMap != nil:
		return c.configMapFiles(volume.ConfigMap.Name)
	case volume.Secret != nil:
		return c.secretFiles(volume.Secret.SecretName)
	}
	files := map[string]string{}
	for _, source := range volume.Projected.Sources {
		if source.ConfigMap != nil {
			maps.Copy(files, c.configMapFiles(source.ConfigMap.Name))
		} else {
			maps.Copy(files, c.secretFiles(source.Secret.Name))
		}
	}
	return files
}

func (c cluster) configMapFiles(name string) map[string]string {
	configMap, err := c.Core.ConfigMaps(c.namespace).Get(c.t.Context(), name, metav1.GetOptions{})
	require.NoError(c.t, err)
	return configMap.Data
}

func (c cluster) secretFiles(name string) map[string]string {
	secret, err := c.Core.Secrets(c.namespace).Get(c.t.Context(), name, metav1.GetOptions{})
	require.NoError(c.t, err)
	files := map[string]string{}
	for key, data := range secret.Data {
		files[key] = string(data)
	}
	return files
}

func (c cluster) directory(files map[string]string) string {
	dir := c.t.TempDir()
	for name, content := range files {
		require.NoError(c.t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	return dir
}
