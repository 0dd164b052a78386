package broker_test

import (
	"encoding/base64"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/trellis-broker/trellis/internal/testenv"
	"github.com/trellis-broker/trellis/test/harness"
)

func TestWhoeverAskedIsTheDefaultAdministrator(t *testing.T) {
	w := harness.NewWorld(t, harness.Simulated(t), testenv.SQLite(t))
	w.Config.Workers = 0
	w.Start()
	for name, c := range map[string]struct {
		identity, context, parameters string
		want                          []string
	}{
		"Cloud Foundry":       {`{"user_id":"guid"}`, `{}`, "", []string{"guid"}},
		"Kubernetes":          {`{"username":"ada","uid":"7"}`, `{}`, "", []string{"ada"}},
		"the context first":   {`{"user_id":"guid"}`, `{"user_id":" bob@example.com"}`, "", []string{"bob@example.com"}},
		"the parameter first": {`{"user_id":"guid"}`, `{}`, `{"administrators":["eve ","eve"]}`, []string{"eve"}},
		"nobody":              {`{"user_id":"guid"}`, `{}`, `{"administrators":[]}`, nil},
		"too long to be kept": {`{"user_id":"` + strings.Repeat("x", 256) + `"}`, `{}`, "", nil},
	} {
		body := strings.Replace(harness.ProvisionBody("aws", c.parameters), "{", `{"context":`+c.context+",", 1)
		request := w.NewRequest(http.MethodPut, harness.InstancePath(name)+harness.Async, body)
		request.Header.Set("X-Broker-API-Originating-Identity", "some "+base64.StdEncoding.EncodeToString([]byte(c.identity)))
		w.Accepted(w.Send(request))
		assert.Equal(t, c.want, w.Runtime(name).Spec.Administrators, name)
	}
}

func TestTheBrokerStatesWhatClientsCompare(t *testing.T) {
	w := harness.NewWorld(t, harness.Simulated(t), testenv.SQLite(t)).Start()
	catalog := w.Do(http.MethodGet, "/v2/catalog", "").Body
	services := 1
	assert.Equal(t, services+strings.Count(catalog, `"binding_rotatable"`), strings.Count(catalog, `"bindable":true`))
	assert.Equal(t, "This service plan requires client support for asynchronous service operations.",
		w.Do(http.MethodPut, harness.InstancePath("a"), harness.ProvisionBody("aws", "")).Description)
}
