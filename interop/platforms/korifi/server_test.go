package korifi

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/util/cert"

	"github.com/trellis-broker/trellis/internal/testenv"
	"github.com/trellis-broker/trellis/interop/platforms/rig"
)

const programs = rig.Programs("korifi")

const controllersSettings = `
cfRootNamespace: cf
experimentalManagedServicesEnabled: true
disableRouteController: true
builderName: none
runnerName: none
cfProcessDefaults: {memoryMB: 64, diskQuotaMB: 64}
taskTTL: 1h
logLevel: error
`

const apiSettings = `
externalFQDN: 127.0.0.1
externalPort: %[1]d
internalPort: %[1]d
rootNamespace: cf
builderName: none
logLevel: error
list: {defaultPageSize: 50}
experimental: {managedServices: {enabled: true}}
roleMappings:
  admin: {name: korifi-controllers-admin, propagate: true}
  cf_user: {name: korifi-controllers-root-namespace-user}
  organization_manager: {name: korifi-controllers-organization-manager, level: org, propagate: true}
  organization_user: {name: korifi-controllers-organization-user, level: org}
  space_developer: {name: korifi-controllers-space-developer, level: space}
  space_manager: {name: korifi-controllers-space-manager, level: space}
`

// userKubeconfig is where cf finds its user's token. It never calls the server.
const userKubeconfig = `
apiVersion: v1
kind: Config
current-context: korifi
clusters: [{name: korifi, cluster: {server: %q}}]
contexts: [{name: korifi, context: {cluster: korifi, user: admin}}]
users: [{name: admin, user: {token: %q}}]
`

// startKorifi runs Korifi on the garden's API server, and returns a cf that targets a space as an administrator.
func startKorifi(t *testing.T, garden *testenv.Garden) rig.CLI {
	t.Helper()
	// The controllers look for their certificate in this place under TMPDIR.
	temp := t.TempDir()
	certificates := filepath.Join(temp, "k8s-webhook-server", "serving-certs")
	ca := writeCertificate(t, certificates)

	install := newInstallation(t, garden)
	install.createResources()
	token := install.createAdministrator()
	install.registerWebhooks(ca)

	kubeconfig, port := "KUBECONFIG="+garden.AdminKubeconfig, rig.FreePort(t)
	controllers := exec.Command(programs.Path(t, "korifi-controllers"))
	controllers.Env = []string{kubeconfig, "TMPDIR=" + temp, "CONTROLLERSCONFIG=" + settingsDir(t, controllersSettings)}
	rig.WaitUntilListening(t, testenv.StartProcess(t, controllers), webhookAddress)
	api := exec.Command(programs.Path(t, "korifi-api"))
	api.Env = []string{
		kubeconfig, "APICONFIG=" + settingsDir(t, fmt.Sprintf(apiSettings, port)),
		"CERT_PATH=" + certificates, "INTERNAL_CERT_PATH=" + certificates,
	}
	rig.WaitUntilListening(t, testenv.StartProcess(t, api), rig.Loopback(port))

	home := t.TempDir()
	cf := rig.NewCLI(t, programs.Path(t, "cf"), "HOME="+home, "CF_HOME="+home,
		"SSL_CERT_FILE="+filepath.Join(certificates, "ca.crt"),
		"KUBECONFIG="+rig.WriteFile(t, home, "kubeconfig", fmt.Sprintf(userKubeconfig, garden.Admin.Host, token)))
	cf.Run("api", "https://"+rig.Loopback(port))
	cf.Run("auth", "admin")
	cf.Run("create-org", "acme")
	cf.Run("create-space", "shop", "-o", "acme")
	cf.Run("target", "-o", "acme", "-s", "shop")
	return cf
}

func settingsDir(t *testing.T, settings string) string {
	t.Helper()
	return filepath.Dir(rig.WriteFile(t, t.TempDir(), "config.yaml", settings))
}

// writeCertificate writes a server certificate for 127.0.0.1 into a directory, and returns what verifies it.
func writeCertificate(t *testing.T, dir string) []byte {
	t.Helper()
	chain, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	require.NoError(t, err)
	rig.WriteFile(t, dir, "tls.crt", string(chain))
	rig.WriteFile(t, dir, "tls.key", string(key))
	rig.WriteFile(t, dir, "ca.crt", string(chain))
	return chain
}
