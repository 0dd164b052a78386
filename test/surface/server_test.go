package surface

import (
	"context"
	"io"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/internal/testenv"
)

const (
	username   = "platform"
	password   = "the-password-of-the-surface-test"
	adminToken = "the-admin-token-of-the-surface-test"
	publicURL  = "https://trellis.example"
)

// server is a running `trellis serve --simulate`.
type server struct{ brokerURL, adminURL string }

func TestServedNames(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	t.Run("OSB API", func(t *testing.T) { checkOSB(t, s) })
	t.Run("admin API", func(t *testing.T) { checkAdminAPI(t, s) })
	t.Run("metrics", func(t *testing.T) { checkMetrics(t, s) })
}

func startServer(t *testing.T) server {
	catalog, err := filepath.Abs("testdata/catalog.yaml")
	require.NoError(t, err)
	env := []string{
		"TRELLIS_BROKER_USERNAME=" + username, "TRELLIS_BROKER_PASSWORD=" + password, "TRELLIS_ADMIN_TOKEN=" + adminToken,
	}
	// The test's own context would kill the process before StartProcess stops it.
	process := testenv.StartProcess(t, trellis(context.WithoutCancel(t.Context()), t, env,
		"serve", "--simulate", "--simulate-pace=50ms", "--listen=127.0.0.1:0", "--admin-listen=127.0.0.1:0",
		"--catalog="+catalog, "--public-url="+publicURL))

	ctx, cancel := context.WithTimeout(t.Context(), timeout)
	defer cancel()
	line, err := process.WaitForLine(ctx, `"msg":"serving"`)
	require.NoError(t, err)
	addresses := parse(t, []byte(line))
	return server{brokerURL: addresses.get("broker").text(), adminURL: addresses.get("admin").text()}
}

type reply struct {
	status int
	body   []byte
}

func send(t *testing.T, method, url, body string, authenticate func(*http.Request)) reply {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	require.NoError(t, err)
	request.Header.Set("Content-Type", "application/json")
	authenticate(request)
	response, err := (&http.Client{Timeout: timeout}).Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return reply{response.StatusCode, content}
}

func anonymous(*http.Request) {}

func asAdmin(r *http.Request) { r.Header.Set("Authorization", "Bearer "+adminToken) }

func asPlatform(r *http.Request) {
	r.SetBasicAuth(username, password)
	r.Header.Set("X-Broker-API-Version", "2.17")
}

// admin makes a call of the admin API that must succeed.
func (s server) admin(t *testing.T, method, path string) []byte {
	t.Helper()
	reply := send(t, method, s.adminURL+path, "", asAdmin)
	require.Less(t, reply.status, 300, "%s %s: %s", method, path, reply.body)
	return reply.body
}

var (
	metricType = regexp.MustCompile(`(?m)^# TYPE (trellis_\w+) (\w+)$`)
	labelName  = regexp.MustCompile(`[{,](\w+)="`)
)

func checkMetrics(t *testing.T, s server) {
	scrape := string(s.admin(t, http.MethodGet, "/metrics"))
	var scraped []string
	for _, match := range metricType.FindAllStringSubmatch(scrape, -1) {
		metric, series := match[1], match[1]
		if match[2] == "histogram" {
			series += "_count"
		}
		scraped = append(scraped, metric)
		firstSeries := regexp.MustCompile(`(?m)^` + series + `\{.*`).FindString(scrape)
		for _, label := range labelName.FindAllStringSubmatch(firstSeries, -1) {
			scraped = append(scraped, metric+" "+label[1])
		}
	}
	declared := declaredMetrics(t)
	require.NotEmpty(t, scraped)
	assert.Subset(t, declared, scraped, "declaredMetrics must find every metric that is served")
	checkRecord(t, "metrics", declared)
}
