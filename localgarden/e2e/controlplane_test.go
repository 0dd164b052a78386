//go:build e2e

package e2e

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trellis-broker/trellis/internal/simulator/landscape"
)

// TestControlPlane has room for one running cluster.
func TestControlPlane(t *testing.T) {
	s := &story{dir: t.TempDir()}
	garden := up(t, s.dir, "--max-clusters=1")
	s.admin = connect(t, filepath.Join(s.dir, "admin.kubeconfig"))
	issuer := newIssuer(t)
	s.putAuthentication(t, issuer.configuration("old:"))
	s.admin.createShoot(t, "one", with("acl", "shoot-dns-service"), func(shoot *gardener.Shoot) {
		shoot.Spec.Kubernetes.KubeAPIServer = &gardener.KubeAPIServerConfig{
			StructuredAuthentication: &gardener.StructuredAuthentication{ConfigMapName: "oidc"},
		}
	})
	s.admin.await(t, "one", succeeded)
	s.cluster = s.admin.enter(t, "one")

	chapter(t, "a changed authentication configuration applies, and a broken one does not", func(t *testing.T) {
		s.putAuthentication(t, issuer.configuration("new:"))
		s.admin.patchShoot(t, "one", reconcile)
		s.admin.await(t, "one", succeeded)
		assert.Equal(t, "new:ada", s.cluster.whoIs(t, issuer.token(t, "ada")))

		s.putAuthentication(t, "jwt: [")
		s.admin.patchShoot(t, "one", reconcile)
		assert.Equal(t, []gardener.ErrorCode{gardener.ErrorConfigurationProblem}, s.admin.await(t, "one", failed).Status.LastErrors[0].Codes)
		assert.Equal(t, "new:ada", s.cluster.whoIs(t, issuer.token(t, "ada")))
	})
	chapter(t, "a dropped authentication configuration goes", func(t *testing.T) {
		s.admin.patchShoot(t, "one", `{"spec":{"kubernetes":{"kubeAPIServer":{"structuredAuthentication":null}}}}`)
		s.admin.await(t, "one", succeeded)
		assert.Empty(t, s.cluster.whoIs(t, issuer.token(t, "ada")))
	})

	token, err := s.cluster.CoreV1().ServiceAccounts("default").CreateToken(t.Context(), "default", &authenticationv1.TokenRequest{}, create)
	require.NoError(t, err)
	chapter(t, "a migration keeps the cluster's room while its API server is down", func(t *testing.T) {
		id := addFault(t, s.dir, "--shoot one --control-plane --on restore --hang")
		s.admin.rebind(t, "one")
		awaitStrikes(t, s.dir, "one=1")
		assert.Empty(t, processesUsing(t, s.clusterDir("one")))
		s.admin.createShoot(t, "two")
		s.admin.await(t, "two", failed)
		faultCommand(t, s.dir, "clear "+id)
		s.admin.await(t, "one", succeeded)
		assert.Equal(t, "system:serviceaccount:default:default", s.cluster.whoIs(t, token.Status.Token))
	})
	chapter(t, "a hibernated cluster makes room", func(t *testing.T) {
		s.admin.patchShoot(t, "one", `{"spec":{"hibernation":{"enabled":true},"extensions":[{"type":"acl"}]}}`)
		assert.True(t, s.admin.await(t, "one", succeeded).Status.IsHibernated)
		assert.Empty(t, processesUsing(t, s.clusterDir("one")))
		s.admin.patchShoot(t, "two", retry)
		s.admin.await(t, "two", succeeded)
		s.admin.patchShoot(t, "one", wake)
		shoot := s.admin.await(t, "one", failed)
		assert.Equal(t, []gardener.ErrorCode{gardener.ErrorInfraQuotaExceeded}, shoot.Status.LastErrors[0].Codes)
		assert.True(t, shoot.Status.IsHibernated)
		s.admin.patchShoot(t, "two", sleep)
		s.admin.await(t, "two", succeeded)
	})

	require.NoError(t, garden.end(syscall.SIGTERM))
	up(t, s.dir, "--max-clusters=1")
	chapter(t, "hibernated clusters stay down over a restart, and can be deleted", func(t *testing.T) {
		assert.Empty(t, processesUsing(t, filepath.Join(s.dir, "clusters")))
		s.admin.deleteShoot(t, "two")
		s.assertGone(t, "two")
	})
	chapter(t, "waking removes the config of an extension dropped in the sleep", func(t *testing.T) {
		s.admin.patchShoot(t, "one", retry)
		assert.False(t, s.admin.await(t, "one", succeeded).Status.IsHibernated)
		assert.Equal(t, map[string]string{"one.acl": "{}"}, s.cluster.published(t, "one"))
	})
}

func (s *story) putAuthentication(t *testing.T, config string) {
	t.Helper()
	configMaps := s.admin.CoreV1().ConfigMaps(landscape.Namespace)
	configMap := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "oidc"}, Data: map[string]string{"config.yaml": config}}
	if _, err := configMaps.Update(t.Context(), configMap, metav1.UpdateOptions{}); err != nil {
		_, err = configMaps.Create(t.Context(), configMap, create)
		require.NoError(t, err)
	}
}

// whoIs returns the user that the API server authenticates a token as, or "".
func (u user) whoIs(t *testing.T, token string) string {
	t.Helper()
	review := &authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: token}}
	review, err := u.AuthenticationV1().TokenReviews().Create(t.Context(), review, create)
	require.NoError(t, err)
	return review.Status.User.Username
}

// issuer is an OIDC issuer on loopback.
type issuer struct {
	*httptest.Server
	key *ecdsa.PrivateKey
}

var encode = base64.RawURLEncoding.EncodeToString

func newIssuer(t *testing.T) issuer {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	point, err := key.PublicKey.Bytes()
	require.NoError(t, err)
	routes := http.NewServeMux()
	routes.HandleFunc("/.well-known/openid-configuration", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"issuer":"https://%s","jwks_uri":"https://%[1]s/keys"}`, r.Host)
	})
	routes.HandleFunc("/keys", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"keys":[{"kty":"EC","crv":"P-256","x":%q,"y":%q}]}`, encode(point[1:33]), encode(point[33:]))
	})
	server := httptest.NewTLSServer(routes)
	t.Cleanup(server.Close)
	return issuer{server, key}
}

func (i issuer) configuration(prefix string) string {
	return fmt.Sprintf(`apiVersion: apiserver.config.k8s.io/v1beta1
kind: AuthenticationConfiguration
jwt:
  - issuer: {url: %q, audiences: [cluster], certificateAuthority: %q}
    claimMappings: {username: {claim: sub, prefix: %q}}
`, i.URL, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: i.Certificate().Raw}), prefix)
}

func (i issuer) token(t *testing.T, subject string) string {
	t.Helper()
	claims := fmt.Appendf(nil, `{"iss":%q,"aud":"cluster","sub":%q,"exp":%d}`, i.URL, subject, time.Now().Add(time.Hour).Unix())
	signed := encode([]byte(`{"alg":"ES256"}`)) + "." + encode(claims)
	digest := sha256.Sum256([]byte(signed))
	r, s, err := ecdsa.Sign(rand.Reader, i.key, digest[:])
	require.NoError(t, err)
	return signed + "." + encode(append(r.FillBytes(make([]byte, 32)), s.FillBytes(make([]byte, 32))...))
}
