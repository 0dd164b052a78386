package console_test

import (
	"encoding/json"
	"net/http"
	"path"
	"regexp"
	"strings"
	"testing"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/trellis-broker/trellis/internal/testenv/gardentest"
	"github.com/trellis-broker/trellis/test/harness"
)

const publicURL = "https://broker.example/prefix"

// dashboardOf returns a reply's dashboard_url as a proxy at publicURL would pass it on.
func dashboardOf(w *harness.World, reply harness.Reply) string {
	var body struct {
		URL string `json:"dashboard_url"`
	}
	require.NoError(w.T, json.Unmarshal([]byte(reply.Body), &body))
	route, found := strings.CutPrefix(body.URL, publicURL)
	require.True(w.T, found, reply.Body)
	return w.BrokerURL + route
}

func TestADashboardShowsOneInstanceToWhoeverHasItsLink(t *testing.T) {
	w := newWorld(t)
	w.Config.PublicURL = publicURL
	w.Start()
	link := dashboardOf(w, w.Put(w.ID, "aws", `{"name":"<b>shop</b>","administrators":["ada@example.com"]}`))
	w.Ends(w.ID, "succeeded")
	assert.Equal(t, link, dashboardOf(w, w.Get(w.ID)))

	v := stranger(w)
	reply := v.get(link)
	require.Equal(t, http.StatusOK, reply.Status)
	assert.Contains(t, reply.Body, "&lt;b&gt;shop&lt;/b&gt;")
	assert.Contains(t, reply.Body, "Your cluster is ready")
	assert.Contains(t, reply.Body, "Kubernetes "+w.Runtime(w.ID).Shoot.KubernetesVersion)
	for _, private := range []string{"ada@example.com", w.Runtime(w.ID).Shoot.Name, "<a ", "<form", `="/`} {
		assert.NotContains(t, reply.Body, private)
	}
	assert.Equal(t, "no-referrer", reply.Header.Get("Referrer-Policy"))
	assert.Contains(t, reply.Header.Get("X-Robots-Tag"), "noindex")
	assert.Contains(t, reply.Header.Get("Content-Security-Policy"), "form-action 'none'")
	assert.Contains(t, v.page(w.BrokerURL+"/dashboard/"+find(t, reply.Body, `<script src="([^"]+)"`)), "use strict")

	runtimeID, proof, _ := strings.Cut(path.Base(link), "_")
	other := w.Provision("a/../b", "aws", "") // an id that a ServeMux would clean
	for _, token := range []string{"", runtimeID, runtimeID + "_", runtimeID + "_" + proof + "x", other.RuntimeID + "_" + proof, path.Base(link) + "/more"} {
		assert.Equal(t, http.StatusNotFound, v.get(w.BrokerURL+"/dashboard/"+token).Status, token)
	}
	assert.Equal(t, http.StatusMethodNotAllowed, v.post(link, nil).Status)

	metrics := v.page("/metrics")
	assert.Contains(t, metrics, `route="/dashboard/{token}"`)
	assert.NotContains(t, metrics+w.Log(), proof)

	w.Deprovision(w.ID)
	assert.Contains(t, v.page(link), "Your cluster has been deleted")
}

func TestThereAreNoDashboardsWithoutAPublicURL(t *testing.T) {
	w := newWorld(t).Start()
	assert.NotContains(t, w.Put(w.ID, "aws", "").Body, "/dashboard/")
	assert.Equal(t, http.StatusNotFound, w.Do(http.MethodGet, "/dashboard/assets/style.css", "").Status)
}

func TestADashboardSaysWhenTheClusterIsDeletedInTheGarden(t *testing.T) {
	w := newWorld(t)
	w.Config.PublicURL = publicURL
	link := dashboardOf(w, w.Start().Put(w.ID, "aws", ""))
	w.Ends(w.ID, "succeeded")
	v := stranger(w)
	says := func(text string) {
		harness.Until(t, "the page says: "+text, func() bool { return strings.Contains(v.page(link), text) })
	}
	assert.NotContains(t, v.page(link), "cluster-lost")

	shoot := w.Garden.ShootOf(w.ID).Name
	w.Garden.HoldShoot(shoot)
	w.Garden.Delete(shoot)
	says("cluster is being deleted")
	w.Garden.ReleaseShoot(shoot)
	says("cluster is gone")
	assert.NotContains(t, v.page(link), shoot)

	w.Deprovision(w.ID)
	assert.NotContains(t, v.page(link), "cluster-lost")
}

func TestADashboardSaysWhoseTurnItIsWithoutStepNamesOrRawErrors(t *testing.T) {
	w := newWorld(t)
	w.Config.PublicURL = publicURL
	w.Garden.HoldProject()
	link, v := dashboardOf(w, w.Start().Put(w.ID, "aws", "")), stranger(w)
	w.Reaches(w.ID, "Wait_For_Shoot")
	name := w.Garden.ShootOf(w.ID).Name
	for _, c := range []struct {
		state gardener.LastOperationState
		code  gardener.ErrorCode
		want  string
	}{
		{gardener.LastOperationStateProcessing, "", "is being built.*40%.*nothing for you to do"},
		{gardener.LastOperationStateError, gardener.ErrorInfraResourcesDepleted, "waiting for the cloud provider: the cloud has run out"},
		{gardener.LastOperationStateError, gardener.ErrorProblematicWebhook, "It is your turn: a webhook in the cluster"},
		{gardener.LastOperationStateFailed, gardener.ErrorInfraQuotaExceeded, "could not be built.*the operator’s turn"},
	} {
		w.Garden.SetStatus(name, gardentest.Status{
			State: c.state, Progress: 40, Description: "raw text of Gardener's", Codes: []gardener.ErrorCode{c.code},
		})
		harness.Until(t, "the page says: "+c.want, func() bool { return regexp.MustCompile("(?s)" + c.want).MatchString(v.page(link)) })
		assert.NotRegexp(t, "raw text|Gardener|Shoot|ERR_|Connect", v.page(link))
	}
}

func TestTheKubeconfigLinkServesNoSecretAndAUserForEachClient(t *testing.T) {
	w := newWorld(t)
	w.Config.PublicURL = publicURL
	w.Garden.HoldProject()
	accepted, v := w.Start().Put(w.ID, "aws", `{"hibernationSchedules":[{"start":"0 20 * * 1-5","end":"0 7 1 * *"}]}`), stranger(w)
	link := accepted.Metadata.Labels["kubeconfig_url"]
	page, download := dashboardOf(w, accepted), w.BrokerURL+strings.TrimPrefix(link, publicURL)
	assert.NotContains(t, link, w.ID)
	assert.Contains(t, v.get(download).Body, "not ready yet")
	w.Garden.ReleaseProject()
	w.Ends(w.ID, "succeeded")
	assert.Equal(t, http.StatusNotFound, v.get(download).Status)
	assert.Contains(t, v.get(download).Body, "create a binding")
	assert.Regexp(t, `(?s)no OIDC issuer.*cf create-service-key.*Hibernates at 20:00, Monday to Friday \(UTC\).*`+
		`Wakes on the cron schedule 0 7 1 \* \*`, v.page(page))

	w.Update(w.ID, `{"oidc":{"list":[{"issuerURL":"https://a.example","clientID":"one"},
		{"issuerURL":"https://a.example","clientID":"two"},{"issuerURL":"https://b.example","clientID":"one"}]}}`)
	assert.Contains(t, v.page(page), link)
	config, err := clientcmd.Load([]byte(v.page(download)))
	require.NoError(t, err)
	admin, cluster := harness.Open(t, w.Garden.SecretOf(w.Runtime(w.ID).RuntimeID).Data["config"]), config.Clusters[config.CurrentContext]
	assert.Equal(t, admin.Host, cluster.Server)
	assert.Equal(t, admin.CAData, cluster.CertificateAuthorityData)
	assert.Equal(t, admin.Host, w.Get(w.ID).Metadata.Labels["api_server_url"])
	var logins []string
	for _, user := range config.AuthInfos {
		logins = append(logins, strings.Join(user.Exec.Args[2:], " "))
		assert.Empty(t, user.Token+string(user.ClientKeyData))
	}
	assert.ElementsMatch(t, []string{
		"--oidc-issuer-url=https://a.example --oidc-client-id=one", "--oidc-issuer-url=https://a.example --oidc-client-id=two",
		"--oidc-issuer-url=https://b.example --oidc-client-id=one",
	}, logins)

	w.ManagementProxy.Down()
	assert.Equal(t, http.StatusOK, v.get(download).Status, "a repeat does not ask the management cluster")
	forged := w.BrokerURL + "/dashboard/" + w.Runtime(w.ID).RuntimeID + "_x/kubeconfig"
	assert.Equal(t, http.StatusNotFound, v.get(forged).Status)

	assert.Equal(t, http.StatusOK, v.get(w.BrokerURL+"/dashboard/assets/style.css").Status)
	for _, route := range []string{"/dashboard/{token}", "/dashboard/{token}/kubeconfig", "/dashboard/assets/{name}"} {
		assert.Contains(t, w.Metrics(), `route="`+route+`"`)
	}
}
