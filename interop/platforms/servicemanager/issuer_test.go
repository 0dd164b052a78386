package servicemanager

import (
	"crypto/rand"
	"crypto/rsa"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"
	"github.com/stretchr/testify/require"
)

const clientID = "smctl"

// startIssuer starts the issuer that smctl signs in with, and returns its URL. It gives anyone a token.
// harness.Issuer does not fit, because it has no client credentials grant.
func startIssuer(t *testing.T) string {
	t.Helper()
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	discovery := &oidctest.Server{
		PublicKeys: []oidctest.PublicKey{{PublicKey: key.Public(), KeyID: "key", Algorithm: oidc.RS256}},
	}
	routes := http.NewServeMux()
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	discovery.SetIssuer(server.URL)

	claims := fmt.Sprintf(`{"iss":%q,"aud":%[2]q,"sub":%[2]q,"exp":%d}`,
		server.URL, clientID, time.Now().Add(time.Hour).Unix())
	token := oidctest.SignIDToken(key, "key", oidc.RS256, claims)
	routes.Handle("/", discovery)
	routes.HandleFunc("POST /token", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"access_token":%q,"token_type":"Bearer","expires_in":3600}`, token)
	})
	return server.URL
}
