package broker

import (
	"encoding/json"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/pivotal-cf/brokerapi/v10/domain"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/internal/testenv/cost"
)

func TestABodyThatIsNoObjectIsToldWhatItBeginsWith(t *testing.T) {
	for raw, says := range map[string]string{" \n": "is empty", "```json\n{}\n```": "begins with '`'", "// a\n{}": "begins with '/'"} {
		_, err := parseBody([]byte(raw))
		assert.ErrorContains(t, err, says)
	}
}

func FuzzRequestBody(f *testing.F) {
	for _, request := range cost.Requests() {
		f.Add([]byte(`{"parameters":` + request.Parameters + `}`))
	}
	f.Add([]byte(`{"maintenance_info":{"public":{` + cost.Join(4900, `"k#":""`) + `}}}`))
	for _, seed := range []string{
		`{"service_id":"s","plan_id":"p","organization_guid":"o","space_guid":"s","parameters":{"name":"n"},"maintenance_info":{"version":"1.0.0"}}`,
		`{"context":{"platform":"sapcp","globalaccount_id":"g","user_id":"u","instance_name":"a\u0000b\ud800"},"previous_values":{"plan_id":"p"}}`,
		`{"predecessor_binding_id":"b","bind_resource":{"app_guid":"a"}}`, `{"context":{"subaccount_id":"\u0000"}}`,
		`{"context":null,"parameters":null}`, `{"context":[]}`, `{"a":1,"a":2}`, `{} {}`,
		`{"plan_id":1e999}`, "{\"\xff\":1}", strings.Repeat(`{"a":`, 40),
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, raw []byte) {
		raw = raw[:min(len(raw), maxBody)]
		var body requestBody
		var err error
		cost.Budget{CPU: time.Second, Bytes: 8 << 20}.Check(t, func() { body, err = parseBody(raw) })
		if err != nil {
			assert.NotEmpty(t, err.Error())
			return
		}
		// A body that passes must not cause brokerapi's own 422, and PostgreSQL must be able to store it.
		require.NoError(t, json.Unmarshal(raw, &domain.ProvisionDetails{}))
		require.NoError(t, json.Unmarshal(raw, &domain.UpdateDetails{}))
		if context, _, err := contextOf(body.RawContext, "", body.OrganizationGUID, body.SpaceGUID); err == nil {
			tenant := context.Tenant()
			for _, text := range []string{tenant.Account, tenant.Subaccount, context.InstanceName, context.UserID} {
				assert.True(t, utf8.ValidString(text) && !strings.ContainsRune(text, 0) && len(text) <= maxID, "%q", text)
			}
		}
	})
}
