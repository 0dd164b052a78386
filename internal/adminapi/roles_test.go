package adminapi_test

import (
	"cmp"
	"crypto/rand"
	"crypto/rsa"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/trellis-broker/trellis/internal/adminapi"
	"github.com/trellis-broker/trellis/internal/auth"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/test/harness"
)

type claims struct {
	Issuer   string   `json:"iss"`
	Subject  string   `json:"sub"`
	Email    string   `json:"email"`
	Audience string   `json:"aud"`
	Expiry   int64    `json:"exp"`
	Groups   []string `json:"groups,omitempty"`
}

// trustAnIssuer has the next Start trust a new issuer, and returns its signing of claims, in which
// all but the groups have a default that the broker accepts.
func (a *api) trustAnIssuer() (sign func(claims) string) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(a.T, err)
	issuer := &oidctest.Server{PublicKeys: []oidctest.PublicKey{{PublicKey: key.Public(), KeyID: "key", Algorithm: oidc.RS256}}}
	server := httptest.NewTLSServer(issuer)
	a.T.Cleanup(server.Close)
	issuer.SetIssuer(server.URL)

	c := &a.Config.AdminOIDC
	c.Issuer, c.ClientID, c.AdminGroups, c.ViewerGroups = server.URL, "trellis", []string{"on call"}, []string{"support"}
	c.CA = filepath.Join(a.T.TempDir(), "ca.crt")
	require.NoError(a.T, os.WriteFile(c.CA, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	return func(c claims) string {
		encoded, err := json.Marshal(claims{
			cmp.Or(c.Issuer, server.URL), "u-17", "ada@example.com", cmp.Or(c.Audience, "trellis"), cmp.Or(c.Expiry, time.Now().Add(time.Hour).Unix()), c.Groups,
		})
		require.NoError(a.T, err)
		return oidctest.SignIDToken(key, "key", oidc.RS256, string(encoded))
	}
}

// aimed returns a route's call for a runtime, an operation and a rollout.
func aimed(pattern, instanceID, operationID, rolloutID string) string {
	return strings.NewReplacer(
		"{instance_id}", instanceID, "rollouts/{id}", "rollouts/"+rolloutID, "{id}", operationID, "{tenant}", "org", "{plan}", "aws",
		"{platform}", "default",
	).Replace(pattern)
}

// state returns the broker's own tables and each Shoot's version, and how many kubeconfigs it has asked for.
func (a *api) state() (tables []string, kubeconfigs int) {
	for table := range strings.Lines(harness.Dump(a.T, a.Config.DatabaseURL)) {
		// The heartbeat changes the table pause all the time.
		if !strings.HasPrefix(table, "river_") && !strings.HasPrefix(table, "pause ") {
			tables = append(tables, table)
		}
	}
	work, err := a.Admin().Fleet(a.T.Context())
	require.NoError(a.T, err)
	tables = append(tables, fmt.Sprint("paused ", work.Work.Paused))
	shoots, err := a.Garden.Shoots.List(a.T.Context(), metav1.ListOptions{})
	require.NoError(a.T, err)
	for _, shoot := range shoots.Items {
		tables = append(tables, shoot.Name+" "+shoot.ResourceVersion)
	}
	return tables, a.GardenProxy.Count(http.MethodPost, "/adminkubeconfig")
}

func TestAViewerChangesNothingAndGetsNoCredential(t *testing.T) {
	t.Parallel()
	a := newAPI(t)
	sign := a.trustAnIssuer()
	a.Config.Secrets.AdminOIDCClientSecret = "secret-of-the-client"
	runtime := a.Start().Provision("mine", "aws", "")
	_, key, _ := strings.Cut(harness.Secrets.EncryptionKeys, ":")
	credentials := []string{harness.Secrets.Password, harness.Secrets.AdminToken, a.Config.Secrets.AdminOIDCClientSecret, key}
	for _, kubeconfig := range [][]byte{a.Bound("mine", "key", ""), a.Garden.SecretOf(runtime.RuntimeID).Data["config"]} {
		access, err := clientcmd.Load(kubeconfig)
		require.NoError(t, err)
		token := access.AuthInfos[access.Contexts[access.CurrentContext].AuthInfo].Token
		require.NotEmpty(t, token)
		credentials = append(credentials, token, base64.StdEncoding.EncodeToString(kubeconfig))
	}
	a.Provision("old", "aws", onOld)
	rollout := a.rollOut(`{"selector":{"id":"old"},"kubernetes_version":"1.35"}`)
	a.RolloutIs(rollout, model.RolloutFinished)
	a.Config.Workers = 0 // so that nothing moves by itself
	a.Start()
	running := a.Accepted(a.Put("new", "aws", ""))
	before, issued := a.state()

	bodies := map[string]string{
		"POST /v1/rollouts/preview":               `{"kubernetes_version":"1.36"}`,
		"POST /v1/preview":                        `{"plan":"aws"}`,
		"POST /v1/runtimes/{instance_id}/preview": `{"parameters":{"autoScalerMax":9}}`,
	}
	for _, token := range []string{harness.Secrets.ViewerToken, sign(claims{Groups: []string{"staff", "support"}})} {
		for pattern, route := range a.routes {
			_, readsOnly := bodies[pattern]
			want := http.StatusForbidden
			if readsOnly || strings.HasPrefix(pattern, "GET ") {
				want = http.StatusOK
			}
			assert.Equal(t, want == http.StatusOK, route.Operation.Extensions["x-role"] == string(auth.Viewer), pattern)
			reply := a.as(token, want, aimed(pattern, "mine", running, rollout), bodies[pattern])
			for _, credential := range credentials {
				assert.NotContains(t, reply, credential, pattern)
			}
		}
	}
	after, issuedSince := a.state()
	assert.Equal(t, before, after)
	assert.Equal(t, issued, issuedSince, "kubeconfigs asked of the garden")
}

func TestEveryRouteRefusesATokenThatWillNotDo(t *testing.T) {
	t.Parallel()
	a := newAPI(t)
	sign, admins := a.trustAnIssuer(), []string{"on call"}
	a.Start()
	for _, c := range []struct {
		token string
		want  int
	}{
		{"", 401},
		{sign(claims{Groups: admins, Audience: "another"}), 401},
		{sign(claims{Groups: admins, Issuer: "https://issuer.example.com"}), 401},
		{sign(claims{Groups: admins, Expiry: time.Now().Add(-time.Hour).Unix()}), 401},
		{sign(claims{}), 403},
		{sign(claims{Groups: []string{"on", "call"}}), 403},
	} {
		for pattern := range a.routes {
			a.as(c.token, c.want, aimed(pattern, "x", "x", "x"), "")
		}
	}
	// A static token could be guessed, so one address may not try it on every route.
	for patterns := range slices.Chunk(slices.Collect(maps.Keys(a.routes)), 20) {
		a.Start()
		for _, pattern := range patterns {
			a.as(harness.Secrets.Password, 401, aimed(pattern, "x", "x", "x"), "")
		}
	}
	a.shows("GET /v1/events", "", `"events":[]`)
}

func TestAnAdminOfTheIssuerIsNamedInTheRecord(t *testing.T) {
	t.Parallel()
	a := newAPI(t)
	token := a.trustAnIssuer()(claims{Groups: []string{"support", "on call"}})
	a.Start().Provision("mine", "aws", "")
	a.as(token, 200, "POST /v1/runtimes/mine/kubeconfig", "")
	a.as(token, 200, "POST /v1/work/pause", "")
	a.do(200, "POST /v1/work/resume", "")

	list, err := a.Admin().Events(t.Context(), adminapi.EventsParams{})
	require.NoError(t, err)
	var record []string
	for _, event := range list.Events {
		record = append(record, string(event.Action)+" by "+event.RequestedBy)
	}
	assert.Equal(t, []string{"resume by admin token", "pause by ada@example.com (u-17)", "issue-kubeconfig by ada@example.com (u-17)"}, record)
	assert.NotContains(t, a.Log(), token)
}
