package broker

import (
	"encoding/base64"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/testenv/cost"
)

// FuzzIdentity covers all that says who sends a request: its headers and its context.
func FuzzIdentity(f *testing.F) {
	const maxHeaders = 64 << 10
	long := strings.Repeat("é", 10_000)
	f.Add("cloudfoundry", `{"user_id":"683ea748"}`, `{"platform":"cloudfoundry","organization_guid":"o","space_guid":"s"}`)
	f.Add("kubernetes", `{"username":"ada","groups":["a"]}`, `{"clusterid":"c","namespace":"n","active":"false"}`)
	f.Add("\xff\x00", `{"username":"\u0000\ud800"}`, `{"tenant":{"a":1},"globalaccount_id":"\u0000"}`)
	f.Add(long, `{"user_id":"`+long+`"}`, `{"platform":"`+long+`","instance_name":"`+long+`","tenant":"`+long+`"}`)
	f.Add("2.17", strings.Repeat("[", 40_000), `{"tenant":[`+cost.Join(4900, "{}")+`]}`)
	f.Fuzz(func(t *testing.T, header, identity, context string) {
		header, identity = header[:min(len(header), maxHeaders)], identity[:min(len(identity), maxHeaders)]
		context = context[:min(len(context), maxBody)]
		r := &http.Request{Header: http.Header{}}
		r.Header.Set(requestIdentityHeader, header)
		r.Header.Set("X-Broker-Api-Originating-Identity", header+" "+base64.StdEncoding.EncodeToString([]byte(identity)))

		var caller model.Caller
		var parsed model.Context
		var err error
		cost.Budget{CPU: time.Second, Bytes: 8 << 20}.Check(t, func() {
			supportedVersion(header)
			caller = callerOf(r)
			parsed, _, err = contextOf([]byte(context), "", "", "")
		})
		stored := []string{caller.User, caller.RequestID}
		if err == nil {
			stored = append(stored, parsed.Platform, parsed.InstanceName, parsed.GlobalAccountID, parsed.SubaccountID,
				parsed.OrganizationGUID, parsed.SpaceGUID, parsed.TenantID, parsed.Namespace, parsed.UserID)
		}
		for _, text := range stored {
			assert.True(t, model.Storable(text) && len(text) <= maxID, "%q", text)
		}
	})
}
