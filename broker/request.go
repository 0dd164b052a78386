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

	"github.com/trellis-broker/trellis/internal/lifecycle"
	"github.com/trellis-broker/trellis/internal/model"
)

const maxID = 255

// pathParams holds the variable parts of a request's path, unescaped, as they apply to the calling platform.
type pathParams struct {
	region    string
	instance  lifecycle.InstanceRef
	bindingID string
}

func pathOf(ctx context.Context) (pathParams, error) {
	platform := platformFrom(ctx)
	p := pathParams{instance: lifecycle.InstanceRef{Platform: platform.Name}}
	for _, part := range []struct {
		name string
		into *string
	}{{"region", &p.region}, {"instance_id", &p.instance.ID}, {"binding_id", &p.bindingID}} {
		text, err := url.PathUnescape(chi.URLParamFromCtx(ctx, part.name))
		if err != nil {
			return p, badRequest(part.name + " is not percent-encoded correctly")
		}
		if err := checkID(part.name, text); err != nil {
			return p, err
		}
		*part.into = text
	}
	var allowed bool
	p.region, allowed = platform.Region(p.region)
	if !allowed {
		return p, model.Refuse(model.RefusedPlatformRegion,
			"%q is not one of this platform's regions; register the broker with the URL that its operator gave you", p.region)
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

// identity is the user on whose behalf a platform calls.
type identity struct{ platform, user string }

type identityKey struct{}

// identityOf reads a request's originating identity. The header is optional, so a malformed one is ignored.
func identityOf(r *http.Request) identity {
	platform, encoded, _ := strings.Cut(r.Header.Get("X-Broker-Api-Originating-Identity"), " ")
	var sent struct {
		UserID   string `json:"user_id"`
		Username string `json:"username"`
	}
	decoded, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil || json.Unmarshal(decoded, &sent) != nil {
		return identity{}
	}
	return identity{platform: platform, user: cmp.Or(sent.Username, sent.UserID)}
}

// userFrom returns the user of a request's originating identity, or "" if it has none that can be stored whole.
func userFrom(ctx context.Context) string {
	user := ctx.Value(identityKey{}).(identity).user
	if checkID("", user) != nil {
		return ""
	}
	return user
}

// callerOf returns the user and the request id from a request's headers.
func callerOf(r *http.Request) model.Caller {
	caller := model.Caller{Origin: model.Platform, RequestID: model.Clip(r.Header.Get(requestIdentityHeader), maxID)}
	if who := identityOf(r); who.user != "" {
		caller.User = model.Clip(who.platform+"/"+who.user, maxID)
	}
	return caller
}
