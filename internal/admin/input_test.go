package admin_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/internal/admin"
)

func (a *api) refuses(call, body, says string) {
	a.T.Helper()
	var refusal admin.Message
	require.NoError(a.T, json.Unmarshal([]byte(a.do(400, call, body)), &refusal))
	assert.Contains(a.T, refusal.Description, says, "%s %.80s", call, body)
}

func TestABadBodyIsRefusedWithItsFault(t *testing.T) {
	t.Parallel()
	a := newAPI(t)
	op := a.Start().Provision("mine", "aws", "").Operations[0].ID
	for pattern, route := range a.routes {
		if route.Operation.RequestBody == nil {
			continue
		}
		for body, says := range map[string]string{
			`[]`: "must be a JSON object", `null`: "must be a JSON object", `reason=late`: "must be a JSON object",
			"{\"a\":\"\xff\"}": "UTF-8", `{"a":`: "the body", `{} {}`: "the body", `{"colour":1}`: `unknown field "colour"`,
			`{"a":"` + strings.Repeat("x", 256<<10) + `"}`: "larger than 256 KiB",
		} {
			a.refuses(aimed(pattern, "mine", op), body, says)
		}
	}
	for _, c := range []struct{ call, body, says string }{
		{"POST /v1/runtimes/mine/kubeconfig", `{"expiration_seconds":"600"}`, "expiration_seconds cannot be this string"},
		{"POST /v1/runtimes/mine/kubeconfig", `{"expiration_seconds":599}`, "from 600 to 28800"},
		{"POST /v1/runtimes/mine/kubeconfig", `{"expiration_seconds":28801}`, "from 600 to 28800"},
		{"POST /v1/runtimes/mine/migrate", ``, `{"seed": "NAME"}`},
		{"POST /v1/runtimes/mine/preview", `{"parameters":{"autoScalerMaks":9}}`, `"autoScalerMax"`},
		{"POST /v1/preview", `{"plan":"asw"}`, `"aws"`},
		{"POST /v1/preview", `{"plan":"aws","parameters":[]}`, "object"},
		{"POST /v1/work/pause", `{"reason":"` + strings.Repeat("x", 501) + `"}`, "at most 500 bytes"},
		{"POST /v1/work/pause", `{"reason":"\u0000"}`, ""},
		{"POST /v1/work/pause", `{"reason":"one","reason":"two"}`, "reason"},
	} {
		a.refuses(c.call, c.body, c.says)
	}
	a.shows("GET /v1/events", "", `"events":[]`)
}

func TestABadQueryIsRefusedAndNeverDropped(t *testing.T) {
	t.Parallel()
	a := newAPI(t)
	a.Start()
	for pattern := range admin.Queries() {
		for query, says := range map[string]string{
			"limit=0": "from 1 to 1000", "limit=1001": "from 1 to 1000", "limit=ten": "from 1 to 1000", "cursor=%00": "next_cursor",
			"limit=1&limit=2": "limit is given 2 times", "cursor=100%": "percent-encode", "limit=1;cursor=a": "semicolon",
		} {
			a.refuses(pattern+"?"+query, "", says)
		}
	}
	for path, says := range map[string]string{
		"runtimes?state=redy": `"ready"`, "runtimes?troubled=yes": "troubled must be true or false", "runtimes?deleted": "deleted must be true or false",
		"runtimes?plan=%ff": "UTF-8", "operations?kind=updat": `"update"`, "operations?state=faild": `"failed"`,
	} {
		a.refuses("GET /v1/"+path, "", says)
	}
}
