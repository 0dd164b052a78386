package broker

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/go-chi/chi/v5"

	"github.com/trellis-broker/trellis/internal/model"
)

const maxID = 255

// pathParams holds the variable parts of a request's path, unescaped.
type pathParams struct{ region, instanceID, bindingID string }

func pathOf(ctx context.Context) (pathParams, error) {
	var p pathParams
	for _, part := range []struct {
		name string
		into *string
	}{{"region", &p.region}, {"instance_id", &p.instanceID}, {"binding_id", &p.bindingID}} {
		text, err := url.PathUnescape(chi.URLParamFromCtx(ctx, part.name))
		if err != nil {
			return p, badRequest(part.name + " is not percent-encoded correctly")
		}
		if err := checkID(part.name, text); err != nil {
			return p, err
		}
		*part.into = text
	}
	return p, nil
}

// checkID rejects only ids that a database cannot store or index. OSB allows any other string.
func checkID(name, id string) error {
	if len(id) > maxID {
		return badRequest(fmt.Sprintf("%s is %d bytes long; the limit is %d", name, len(id), maxID))
	}
	if !model.Storable(id) {
		return badRequest(name + " must be UTF-8 without NUL characters")
	}
	return nil
}

// platformContext is the fields of an OSB context that Trellis uses.
type platformContext struct {
	Platform         string `json:"platform"`
	InstanceName     string `json:"instance_name"`
	OrganizationGUID string `json:"organization_guid"`
	SpaceGUID        string `json:"space_guid"`
	SubaccountID     string `json:"subaccount_id"`
	UserID           string `json:"user_id"`
	// Service Manager sends the tenant as tenant or tenant_id. Kubernetes sends clusterid.
	Tenant    lenientString   `json:"tenant"`
	TenantID  lenientString   `json:"tenant_id"`
	ClusterID lenientString   `json:"clusterid"`
	Namespace lenientString   `json:"namespace"`
	Active    json.RawMessage `json:"active"`
	// BTP uses both spellings.
	GlobalAccountID  string `json:"global_account_id"`
	GlobalAccountID2 string `json:"globalaccount_id"`
}

// lenientString is a context field that no specification defines, so a platform may use the key for something
// else. Any value that is not a valid id is read as empty.
type lenientString string

func (l *lenientString) UnmarshalJSON(encoded []byte) error {
	if json.Unmarshal(encoded, (*string)(l)) != nil || checkID("", string(*l)) != nil {
		*l = ""
	}
	return nil
}

// active returns context.active, or nil if the platform did not send it.
func (c platformContext) active() *bool {
	switch string(c.Active) {
	case "true", `"true"`:
		return new(true)
	case "false", `"false"`:
		return new(false)
	}
	return nil
}

// contextOf parses a request's context. The body's top-level organization and space are used if the context
// has none.
func contextOf(raw json.RawMessage, region, organization, space string) (parsed model.Context, active *bool, err error) {
	var sent platformContext
	if len(raw) > 0 {
		if err := json.Unmarshal(raw, &sent); err != nil {
			return model.Context{}, nil, badRequest(describeTypeError("context.", err).Error())
		}
	}
	parsed = model.Context{
		Platform:         model.Clip(sent.Platform, maxID),
		PlatformRegion:   region,
		InstanceName:     model.Clip(sent.InstanceName, maxID),
		GlobalAccountID:  cmp.Or(sent.GlobalAccountID, sent.GlobalAccountID2),
		SubaccountID:     sent.SubaccountID,
		OrganizationGUID: cmp.Or(sent.OrganizationGUID, organization),
		SpaceGUID:        cmp.Or(sent.SpaceGUID, space),
		TenantID:         string(cmp.Or(sent.Tenant, sent.TenantID, sent.ClusterID)),
		Namespace:        string(sent.Namespace),
		UserID:           sent.UserID,
	}
	return parsed, sent.active(), cmp.Or(
		checkID("context.global_account_id", parsed.GlobalAccountID),
		checkID("context.subaccount_id", parsed.SubaccountID),
		checkID("organization_guid", parsed.OrganizationGUID),
		checkID("space_guid", parsed.SpaceGUID),
		checkID("context.user_id", parsed.UserID),
	)
}

// callerOf returns the user and request id from a request's headers. They are optional, so a malformed one is
// ignored.
func callerOf(r *http.Request) model.Caller {
	caller := model.Caller{Origin: model.Platform, RequestID: model.Clip(r.Header.Get(requestIdentityHeader), maxID)}
	platform, encoded, _ := strings.Cut(r.Header.Get("X-Broker-Api-Originating-Identity"), " ")
	var identity struct {
		UserID   string `json:"user_id"`
		Username string `json:"username"`
	}
	decoded, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil || json.Unmarshal(decoded, &identity) != nil {
		return caller
	}
	if user := cmp.Or(identity.Username, identity.UserID); user != "" {
		caller.User = model.Clip(platform+"/"+user, maxID)
	}
	return caller
}
