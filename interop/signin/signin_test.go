package signin

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/trellis-broker/trellis/internal/testenv"
	"github.com/trellis-broker/trellis/test/harness"
)

func TestMain(m *testing.M) {
	if err := os.Setenv(testenv.EnvNoSkip, "1"); err != nil {
		panic(err)
	}
	m.Run()
}

func freeAddress(t *testing.T) string {
	port, err := testenv.FreePort()
	require.NoError(t, err)
	return fmt.Sprint("127.0.0.1:", port)
}

func writeFile(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func download(t *testing.T, address string) string {
	response, err := http.Get(address)
	require.NoError(t, err)
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	require.Equal(t, http.StatusOK, response.StatusCode, string(content))
	return writeFile(t, string(content))
}

func TestAMemberOfTheGroupGetsInWithTheServedKubeconfigUntilTheGroupIsRemoved(t *testing.T) {
	garden, issuer, address := testenv.LocalGarden(t), startIssuer(t), freeAddress(t)
	broker := harness.Serve(t, "--listen="+address, "--public-url=http://"+address, "--database-url="+testenv.SQLite(t),
		"--project=dev", "--garden-kubeconfig="+garden.BrokerKubeconfig, "--management-kubeconfig="+garden.BrokerKubeconfig)
	ca, err := json.Marshal(issuer.ca)
	require.NoError(t, err)
	settings := fmt.Sprintf(`"issuerURL":%q,"certificateAuthority":%s,"usernameClaim":"email"`, issuer.URL, ca)
	broker.Provision("shop", "aws", fmt.Sprintf(`{"administratorGroups":["platform-team"],
		"oidc":{"list":[{"clientID":"kubectl",%[1]s},{"clientID":"second",%[1]s}]}}`, settings))
	labels := broker.Get("shop").Metadata.Labels
	kubeconfig := download(t, labels["kubeconfig_url"])

	ada, bob := newPerson(t, "ada", garden, issuer), newPerson(t, "bob", garden, issuer)
	harness.Until(t, "the API server has the issuer's keys", func() bool {
		return strings.Contains(ada.kubectl(kubeconfig, "auth", "whoami"), "ada@example.com")
	})
	assert.Contains(t, ada.kubectl(kubeconfig, "create", "namespace", "first"), "namespace/first created")
	secondClient := "--context=" + labels["shoot_name"] + "-2"
	assert.Contains(t, ada.kubectl(kubeconfig, secondClient, "create", "namespace", "second"), "namespace/second created")
	assert.Contains(t, bob.kubectl(kubeconfig, "create", "namespace", "third"), `User "bob@example.com" cannot create`)

	broker.Update("shop", `{"administratorGroups":[]}`)
	assert.Contains(t, ada.kubectl(kubeconfig, "create", "namespace", "third"), `User "ada@example.com" cannot create`)
	broker.Deprovision("shop")
}

func TestPlatformsAndOperatorsSignInToTheBroker(t *testing.T) {
	issuer, admin := startIssuer(t), freeAddress(t)
	ca := writeFile(t, issuer.ca)
	broker := harness.Serve(t, "--simulate",
		"--oidc-issuer="+issuer.URL, "--oidc-ca="+ca, "--oidc-audience="+machineClient, "--oidc-scope=broker.default",
		"--platforms="+harness.PlatformsFile(t, fmt.Sprintf("cf, oidc: {issuer: %q, caFile: %q, audience: %s, scope: broker.cf}",
			issuer.URL, ca, machineClient)),
		"--admin-listen="+admin, "--console-url=http://"+admin, "--admin-oidc-issuer="+issuer.URL, "--admin-oidc-ca="+ca,
		"--admin-oidc-client-id=console", "--admin-oidc-admin-group=platform-team")

	provision := func(id, scope string) harness.Reply {
		client := clientcredentials.Config{
			ClientID: machineClient, ClientSecret: machineSecret, TokenURL: issuer.URL + "/oauth/token", Scopes: []string{scope},
		}
		token, err := client.Token(context.WithValue(t.Context(), oauth2.HTTPClient, issuer.Client()))
		require.NoError(t, err)
		request := broker.NewRequest(http.MethodPut, harness.InstancePath(id)+harness.Async, harness.ProvisionBody("aws", ""))
		token.SetAuthHeader(request)
		return broker.Send(request)
	}
	for _, platform := range []string{"default", "cf"} {
		broker.Accepted(provision("of-"+platform, "broker."+platform))
		assert.Equal(t, platform, broker.Runtime("of-"+platform).Platform)
	}
	assert.Equal(t, http.StatusUnauthorized, provision("of-nobody", "other").Status)

	status, page := issuer.signIn(broker.AdminURL+"/sign-in/oidc", "ada")
	assert.Equal(t, http.StatusOK, status)
	assert.Regexp(t, "(?s)ada@example.com.*of-cf", page)
	status, page = issuer.signIn(broker.AdminURL+"/sign-in/oidc", "bob")
	assert.Equal(t, http.StatusForbidden, status)
	assert.NotContains(t, page, "of-cf")
}
