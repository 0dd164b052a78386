package signin

import (
	"context"
	"encoding/pem"
	"io"
	"log/slog"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/zitadel/oidc/v3/example/server/exampleop"
	"github.com/zitadel/oidc/v3/example/server/storage"
	"github.com/zitadel/oidc/v3/pkg/oidc"
	"github.com/zitadel/oidc/v3/pkg/op"
)

// The client and its secret with which the issuer's example storage lets a machine in.
const machineClient, machineSecret = "sid1", "verysecret"

// groups has the groups of each of the issuer's users. A user's id, name and password are the same word.
var groups = map[string][]string{"ada": {"platform-team"}, "bob": {"sales"}}

type users struct{}

func (users) ExampleClientID() string                       { return storage.ServiceUserID }
func (u users) GetUserByUsername(name string) *storage.User { return u.GetUserByID(name) }

func (users) GetUserByID(id string) *storage.User {
	if groups[id] == nil {
		return nil
	}
	return &storage.User{ID: id, Username: id, Password: id, Email: id + "@example.com", EmailVerified: true}
}

// directory adds what an issuer's administrator would set up: groups in ID tokens, and access tokens that are JWTs.
type directory struct{ *storage.Storage }

func (d directory) SetUserinfoFromRequest(
	ctx context.Context, info *oidc.UserInfo, request op.IDTokenRequest, _ []string,
) error {
	info.AppendClaims("groups", groups[request.GetSubject()])
	return d.Storage.SetUserinfoFromRequest(ctx, info, request, request.GetScopes())
}

func (d directory) ClientCredentials(ctx context.Context, id, secret string) (op.Client, error) {
	client, err := d.Storage.ClientCredentials(ctx, id, secret)
	return jwtClient{client}, err
}

func (directory) GetPrivateClaimsFromRequest(_ context.Context, request op.TokenRequest, _ []string) (map[string]any, error) {
	return map[string]any{"scope": strings.Join(request.GetScopes(), " ")}, nil
}

type jwtClient struct{ op.Client }

func (jwtClient) AccessTokenType() op.AccessTokenType { return op.AccessTokenTypeJWT }

type issuer struct {
	*httptest.Server
	ca string
	t  *testing.T
}

func startIssuer(t *testing.T) issuer {
	server := httptest.NewUnstartedServer(nil)
	clients := map[string]*storage.Client{
		"kubectl": storage.NativeClient("kubectl", "http://localhost"),
		"second":  storage.NativeClient("second", "http://localhost"),
		"console": storage.NativeClient("console", "http://127.0.0.1/sign-in/callback"),
	}
	server.Config.Handler = exampleop.SetupServer("https://"+server.Listener.Addr().String(),
		directory{storage.NewStorageWithClients(users{}, clients)}, slog.New(slog.DiscardHandler), false)
	server.StartTLS()
	t.Cleanup(server.Close)
	return issuer{server, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})), t}
}

// signIn plays a person who follows an address to the issuer's form and fills it in.
// It returns the status and the text of the page that they end up on.
func (i issuer) signIn(address, user string) (int, string) {
	i.t.Helper()
	jar, err := cookiejar.New(nil)
	require.NoError(i.t, err)
	browser := &http.Client{Transport: i.Client().Transport, Jar: jar}
	form, err := browser.Get(address)
	require.NoError(i.t, err)
	defer form.Body.Close()
	require.Equal(i.t, "/login/username", form.Request.URL.Path)

	page, err := browser.PostForm(i.URL+"/login/username",
		url.Values{"username": {user}, "password": {user}, "id": {form.Request.URL.Query().Get("authRequestID")}})
	require.NoError(i.t, err)
	defer page.Body.Close()
	text, err := io.ReadAll(page.Body)
	require.NoError(i.t, err)
	return page.StatusCode, string(text)
}
