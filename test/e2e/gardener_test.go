//go:build e2e

package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/test/harness"
)

// inGarden runs kubectl as the garden's administrator.
func (s site) inGarden(args ...string) string {
	s.t.Helper()
	kubeconfig, err := os.ReadFile(s.local.AdminKubeconfig)
	require.NoError(s.t, err)
	return s.kubectl(kubeconfig, args...)
}

// fault adds a fault, which lasts until lift or the end of the test.
func (s site) fault(args ...string) (lift func()) {
	s.t.Helper()
	run := func(args ...string) {
		output, err := exec.Command(s.local.Binary, append(append([]string{"fault"}, args...), "--dir", s.local.Dir)...).CombinedOutput()
		require.NoError(s.t, err, string(output))
	}
	run(append([]string{"add"}, args...)...)
	lift = func() { run("clear") }
	s.t.Cleanup(lift)
	return lift
}

// extensions returns the Extension resources of a Shoot on any seed, as type=state.
func (s site) extensions(shoot string) (states []string) {
	s.t.Helper()
	for line := range strings.Lines(s.inGarden("get", "extensions", "-A", "-o",
		`jsonpath={range .items[*]}{.metadata.namespace} {.spec.type}={.status.lastOperation.state}{"\n"}{end}`)) {
		if namespace, state, _ := strings.Cut(strings.TrimSpace(line), " "); strings.Contains(namespace, shoot) {
			states = append(states, state)
		}
	}
	return states
}

func TestDataAndBindingsSurviveHibernationAndAMigration(t *testing.T) {
	s, id := newSite(t), harness.NewID()
	broker := s.serve()
	runtime := broker.Provision(id, "aws", "")
	binding := broker.Bound(id, "before", "")
	s.kubectl(binding, "create", "configmap", "precious", "--from-literal=value=kept")
	intact := func(kubeconfig []byte) {
		assert.Equal(t, "kept", s.kubectl(kubeconfig, "get", "configmap", "precious", "-o", "jsonpath={.data.value}"))
	}

	broker.Run("client", "update", id, "-c", `{"hibernated":true}`, "--wait")
	assert.NotContains(t, processes(t), runtime.Shoot.Name)
	broker.Run("client", "update", id, "-c", `{"hibernated":false}`, "--wait")
	intact(binding)

	from, to := runtime.Shoot.Seed, s.OtherSeed(runtime.Shoot.Name)
	onSeeds := func() string {
		return s.inGarden("get", "namespaces,controlplanes,extensions,secrets", "-A", "-o", `jsonpath={range .items[*]}{.metadata.namespace}/{.metadata.name} {end}`)
	}
	require.Contains(t, onSeeds(), runtime.Shoot.Name+"--"+from)
	assert.Regexp(t, `Wait_For_Migration +done`, broker.Run("runtimes", "migrate", id, "--seed", to, "--wait"))
	assert.Equal(t, to, broker.Runtime(id).Shoot.Seed)
	assert.Contains(t, onSeeds(), runtime.Shoot.Name+"--"+to)
	assert.NotContains(t, onSeeds(), runtime.Shoot.Name+"--"+from)
	intact(binding)
	intact(s.kubeconfig(broker, id))

	// Back again is refused, first because the seed is tainted and then for want of the grant.
	refusal := func() string {
		output, err := broker.TryRun("runtimes", "migrate", id, "--seed", from)
		assert.Error(t, err)
		return output
	}
	s.inGarden("patch", "seed", from, "--type=json", "-p", `[{"op":"add","path":"/spec/taints","value":[{"key":"closed"}]}]`)
	assert.Contains(t, refusal(), "taint")
	s.inGarden("patch", "seed", from, "--type=json", "-p", `[{"op":"remove","path":"/spec/taints"}]`)
	grant := func(verb string) {
		s.inGarden("-n", "garden-dev", "patch", "role", "trellis-migration", "--type=json", "-p", `[{"op":"replace","path":"/rules/0/verbs/0","value":"`+verb+`"}]`)
	}
	grant("get")
	defer grant("update")
	assert.Contains(t, refusal(), "only the landscape's administrator can grant")
	broker.Deprovision(id)
}

func TestExtensionsAreReconciledTogetherAndAllDeleted(t *testing.T) {
	s, id := newSite(t), harness.NewID()
	broker := s.serve()
	const all = "shoot-networking-filter,shoot-dns-service,shoot-cert-service"
	lift := s.fault("--next", "1", "--extension", all, "--hang")
	broker.Accepted(broker.Put(id, "aws", `{"ingressFiltering":true,"extensions":{"shoot-dns-service":{"enabled":true},"shoot-cert-service":{"enabled":true}}}`))
	shoot := s.ShootOf(id).Name
	allAtWork := func() bool { return strings.Count(fmt.Sprint(s.extensions(shoot)), "=Processing") == 3 }
	harness.Until(t, "all three are at work", allAtWork)
	lift()
	broker.Ends(id, "succeeded")
	assert.Contains(t, s.kubectl(s.kubeconfig(broker, id), "-n", "kube-system", "get", "configmap", shoot+".shoot-networking-filter", "-o", "yaml"), "blackholingEnabled")

	broker.Update(id, `{"extensions":{"shoot-dns-service":{"enabled":false}}}`)
	assert.Equal(t, []string{"shoot-cert-service=Succeeded", "shoot-networking-filter=Succeeded"}, s.extensions(shoot))
	broker.Update(id, `{"extensions":{"shoot-dns-service":{"enabled":true}}}`)
	require.Len(t, s.extensions(shoot), 3)
	lift = s.fault("--shoot", shoot, "--extension", all, "--hang", "--on", "delete")
	broker.Accepted(broker.Delete(id))
	harness.Until(t, "all three are being deleted", allAtWork)
	broker.Reaches(id, "Wait_For_Shoot_Deletion")
	lift()
	broker.Ends(id, "succeeded")
	assert.Empty(t, s.extensions(shoot))
}

func TestAnExtensionThatTimesOutIsNamedToTheCustomer(t *testing.T) {
	s, id := newSite(t), harness.NewID()
	timeout := func(value string) {
		_, err := s.Gardener.ControllerRegistrations().Patch(context.Background(), "extension-shoot-cert-service", types.JSONPatchType,
			fmt.Appendf(nil, `[{"op":"replace","path":"/spec/resources/0/reconcileTimeout","value":%q}]`, value), metav1.PatchOptions{})
		require.NoError(t, err)
	}
	timeout("2s")
	defer timeout("3m")
	s.fault("--next", "1", "--extension", "shoot-cert-service", "--hang")
	broker := s.serve()
	broker.Accepted(broker.Put(id, "aws", `{"extensions":{"shoot-cert-service":{"enabled":true}}}`))
	description := broker.Fails(id, model.ReasonGardenerFailed).Description
	assert.Contains(t, description, "shoot-cert-service")
	assert.Contains(t, description, "timed out")
	broker.Deprovision(id)
}

func TestRateLimitsEndInSuccessAndAnUnauthorizedErrorInFailure(t *testing.T) {
	s, id := newSite(t), harness.NewID()
	broker := s.serve()
	s.fault("--next", "1", "--control-plane", "--fail", "ERR_INFRA_RATE_LIMITS_EXCEEDED", "--times", "2")
	broker.Accepted(broker.Put(id, "aws", ""))
	broker.WaitsFor(id, "ERR_INFRA_RATE_LIMITS_EXCEEDED")
	broker.Ends(id, "succeeded")
	assert.GreaterOrEqual(t, s.ShootOf(id).Generation, int64(3), "Gardener has tried again twice")

	s.fault("--shoot", s.ShootOf(id).Name, "--extension", "shoot-networking-filter", "--fail", "ERR_INFRA_UNAUTHORIZED")
	broker.Accepted(broker.Patch(id, `{"autoScalerMax":9}`))
	description := broker.Fails(id, "ERR_INFRA_UNAUTHORIZED").Description
	assert.Regexp(t, `shoot-networking-filter.*\[ERR_INFRA_UNAUTHORIZED\]`, description)
	broker.Deprovision(id)

	s.fault("--next", "1", "--control-plane", "--fail", "ERR_INFRA_UNAUTHORIZED")
	broker.Accepted(broker.Put(id, "aws", ""))
	description = broker.Fails(id, "ERR_INFRA_UNAUTHORIZED").Description
	assert.Contains(t, description, "[ERR_INFRA_UNAUTHORIZED] (the operator's problem")
	assert.Equal(t, model.PhaseFailed, broker.Runtime(id).State)
	broker.Deprovision(id)
}

func TestAClusterTakesItsIssuersTokensWithTheAdministratorsRights(t *testing.T) {
	s, id, issuer := newSite(t), harness.NewID(), harness.NewIssuer(t)
	broker := s.serve()
	ca, err := json.Marshal(issuer.CA)
	require.NoError(t, err)
	broker.Provision(id, "aws", fmt.Sprintf(`{"administrators":["boss"],"administratorGroups":["team"],"oidc":{"list":[
		{"clientID":"cli","issuerURL":%[1]q,"certificateAuthority":%[2]s},
		{"clientID":"web","issuerURL":%[1]q,"certificateAuthority":%[2]s}]}}`, issuer.URL, ca))
	defer broker.Deprovision(id)
	as := func(user, audience string, args ...string) string {
		config, err := clientcmd.Load(s.kubeconfig(broker, id))
		require.NoError(t, err)
		claims := harness.Claims{Subject: user, Audience: audience, Groups: map[string][]string{"member": {"team"}}[user]}
		for name := range config.AuthInfos {
			config.AuthInfos[name] = &clientcmdapi.AuthInfo{Token: issuer.Token(claims)}
		}
		kubeconfig, err := clientcmd.Write(*config)
		require.NoError(t, err)
		output, _ := s.tryKubectl(kubeconfig, args...)
		return output
	}
	harness.Until(t, "the API server has the issuer's keys", func() bool { return strings.Contains(as("boss", "cli", "auth", "whoami"), "boss") })
	assert.Contains(t, as("boss", "cli", "create", "namespace", "mine"), "created")
	assert.Contains(t, as("guest", "cli", "create", "namespace", "theirs"), "forbidden")
	assert.Contains(t, as("boss", "another", "get", "--raw", "/api"), "Unauthorized")

	assert.Contains(t, as("member", "web", "create", "namespace", "ours"), "created")

	broker.Update(id, `{"administrators":["guest"],"administratorGroups":[]}`)
	assert.Contains(t, as("member", "web", "create", "namespace", "again"), "forbidden")
	assert.Contains(t, as("guest", "cli", "create", "namespace", "theirs"), "created")
	assert.Contains(t, as("boss", "cli", "create", "namespace", "again"), "forbidden")
}
