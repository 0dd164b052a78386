package adminapi_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/internal/adminapi"
	"github.com/trellis-broker/trellis/internal/testenv"
	"github.com/trellis-broker/trellis/test/harness"
)

func get(w *harness.World, path, authorization string) (status int, body string) {
	request, err := http.NewRequest(http.MethodGet, w.AdminURL+path, nil)
	require.NoError(w.T, err)
	request.Header.Set("Authorization", authorization)
	reply := w.Send(request)
	return reply.Status, reply.Body
}

func TestOnlyTheProbesAreOpen(t *testing.T) {
	t.Parallel()
	w := harness.NewWorld(t, harness.Simulated(t), testenv.SQLite(t)).Start()
	for _, wrong := range []string{"", "Bearer ", "Bearer " + harness.Secrets.Password, "Basic " + harness.Secrets.AdminToken} {
		for path, want := range map[string]int{"/healthz": 200, "/readyz": 200, "/v1/runtimes": 401, "/v1/runtimes/x": 401, "/v1/operations/x": 401} {
			status, _ := get(w, path, wrong)
			assert.Equal(t, want, status, path)
		}
	}
}

func TestRuntimesAndOperationsCanBeLookedUp(t *testing.T) {
	t.Parallel()
	testenv.Databases(t, func(t *testing.T, url string) {
		w := harness.NewWorld(t, harness.Simulated(t), url).Start()
		runtime := w.Provision("a/b c", "azure", `{"name":"mine"}`)
		assert.Equal(t, []string{"a/b c", "mine", "azure", "westeurope", "org", "ready", "Create Succeeded"}, []string{
			runtime.InstanceID, runtime.Name, runtime.Plan, runtime.Region, runtime.Tenant.Account, string(runtime.State), runtime.Shoot.Status,
		})
		op, err := w.Admin().Operation(t.Context(), runtime.Operations[0].ID)
		require.NoError(t, err)
		assert.Equal(t, runtime.Operations[0], op)

		w.Provision("gone", "aws", "")
		w.Deprovision("gone")
		for deleted, want := range map[bool]int{false: 1, true: 2} {
			runtimes, err := w.Admin().AllRuntimes(t.Context(), adminapi.RuntimesParams{Deleted: deleted})
			require.NoError(t, err)
			assert.Len(t, runtimes, want)
		}

		token := "Bearer " + harness.Secrets.AdminToken
		_, page := get(w, "/v1/runtimes?deleted=true&limit=1", token)
		assert.Contains(t, page, "next_cursor")
		for path, want := range map[string]int{
			"/v1/runtimes/x": 404, "/v1/runtimes/%00": 404, "/v1/operations/%ff": 404, "/v1/nothing": 404,
			"/v1/runtimes?limit=0": 400, "/v1/runtimes?limit=x": 400, "/v1/runtimes?cursor=%00": 400,
		} {
			status, body := get(w, path, token)
			assert.Equal(t, want, status, path)
			assert.Contains(t, body, `"description"`, path)
		}
		_, err = adminapi.Client{URL: w.AdminURL, Token: "wrong"}.Runtime(t.Context(), "gone")
		assert.ErrorContains(t, err, "TRELLIS_ADMIN_TOKEN")
	})
}
