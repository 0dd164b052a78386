package broker_test

import (
	"bufio"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/testenv"
	"github.com/trellis-broker/trellis/test/harness"
)

func TestAHugeBodyIsRefusedBeforeItIsSent(t *testing.T) {
	w := harness.NewWorld(t, harness.Simulated(t), testenv.SQLite(t)).Start()
	for framing, sent := range map[string]string{
		"Content-Length: 10000000":   "",
		"Transfer-Encoding: chunked": "989680\r\n" + strings.Repeat("x", 300<<10),
	} {
		connection, err := net.Dial("tcp", strings.TrimPrefix(w.BrokerURL, "http://"))
		require.NoError(t, err)
		defer connection.Close()
		// The rest of the ten megabytes is never sent, so the broker can only answer if it does not wait for
		// it.
		_, err = fmt.Fprintf(connection,
			"PUT %s HTTP/1.1\r\nHost: broker\r\nAuthorization: %s\r\nX-Broker-API-Version: 2.17\r\n%s\r\n\r\n%s",
			harness.InstancePath("x"), w.NewRequest(http.MethodGet, "", "").Header.Get("Authorization"), framing, sent)
		require.NoError(t, err)
		require.NoError(t, connection.SetReadDeadline(time.Now().Add(8*time.Second))) // before the server's own timeout
		response, err := http.ReadResponse(bufio.NewReader(connection), nil)
		require.NoError(t, err, framing)
		assert.Equal(t, http.StatusRequestEntityTooLarge, response.StatusCode)
		assert.Equal(t, model.RefusedBodyTooLarge, harness.Reply{Header: response.Header}.Reason())
		require.NoError(t, response.Body.Close())
	}
}

func TestASecretInTheContextReachesNoLogAndNoTable(t *testing.T) {
	testenv.Databases(t, func(t *testing.T, url string) {
		const marker = "marker-5f0c1d"
		garden := harness.Simulated(t)
		w := harness.NewWorld(t, garden, url).Start()
		c := call{platforms[1], &w.Platform, w.Garden, t, w.ID}
		c.context = `{"platform":"sapcp","subaccount_id":"kept-sub","sm_operator_credentials":{"clientsecret":"` + marker + `"}}`
		replies := []harness.Reply{
			c.put(parameters(`{"region":"nowhere"}`)),
			c.put(plan("nothing")),
			c.put(fields{"context": `{"user_id":{"a":"` + marker + `"}}`}),
			c.do(http.MethodPut, c.path(), c.provisionBody()),
			c.do(http.MethodPut, c.path(), c.provisionBody()+"x"),
			c.bind("b"),
		}
		c.running()
		replies = append(replies, c.put(plan("gcp")), c.bind("b"), c.patch())
		c.failShoot()
		for _, reply := range replies {
			assert.GreaterOrEqual(t, reply.Status, http.StatusBadRequest)
			assert.NotContains(t, reply.Body, marker)
		}
		w.Stop()
		dump := harness.Dump(t, url)
		assert.Contains(t, dump, "kept-sub")
		assert.NotContains(t, dump, marker)
		assert.Contains(t, w.Log(), "status=409")
		assert.NotContains(t, w.Log(), marker)
	})
}

func TestWithoutItsDatabaseTheBrokerAnswers503AndRecovers(t *testing.T) {
	testenv.Postgres(t) // which skips this where no PostgreSQL is to be had
	server, err := testenv.StartPostgres(testenv.PostgresOptions{})
	if errors.Is(err, testenv.ErrNoPostgres) {
		testenv.Skip(t, err.Error())
	}
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, server.Stop()) })
	w := harness.NewWorld(t, harness.Simulated(t), server.URL).Start()
	call{platforms[0], &w.Platform, w.Garden, t, w.ID}.running()

	require.NoError(t, server.Halt())
	w.Garden.ReleaseProject()
	w.Garden.WaitUntilSucceeded(w.Garden.ShootOf(w.ID).Name)
	for _, platform := range platforms {
		c := call{platform, &w.Platform, w.Garden, t, w.ID}
		for _, request := range c.everyRoute() {
			assert.NotEmpty(t, c.is(503, model.RefusedInternalError, c.send(request)).Header.Get("Retry-After"))
		}
		c.is(200, "", c.do(http.MethodGet, "/v2/catalog", ""))
	}
	assert.Equal(t, []int{503, 200, 200}, []int{w.Probe("/readyz"), w.Probe("/readyz?exclude=database"), w.Probe("/healthz")})

	require.NoError(t, server.Restart())
	w.Ends(w.ID, "succeeded")
	assert.Equal(t, http.StatusOK, w.Probe("/readyz"))
}
