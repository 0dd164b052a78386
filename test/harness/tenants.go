package harness

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/trellis-broker/trellis/internal/catalog"
)

// TenantBody is ProvisionBody for an organisation of one's choice.
func TenantBody(tenant, plan, parameters string) string {
	return strings.Replace(ProvisionBody(plan, parameters), `"organization_guid":"org"`, fmt.Sprintf(`"organization_guid":%q`, tenant), 1)
}

// PutFor asks for an instance as a tenant.
func (p *Platform) PutFor(tenant, id, plan string) Reply {
	p.T.Helper()
	return p.Do(http.MethodPut, InstancePath(id)+Async, TenantBody(tenant, plan, ""))
}

// SetActive sends the context update with which BTP suspends an instance, or reactivates it.
func (p *Platform) SetActive(id string, active bool) Reply {
	p.T.Helper()
	return p.PatchWith(id, fmt.Sprintf(`"context":{"active":%t}`, active))
}

// CatalogWith returns the built-in catalog with each old text, which must be there, replaced by the text after it.
func CatalogWith(oldAndNew ...string) string {
	for i := 0; i < len(oldAndNew); i += 2 {
		if !strings.Contains(catalog.Builtin, oldAndNew[i]) {
			panic("the built-in catalog lacks " + oldAndNew[i])
		}
	}
	return strings.NewReplacer(oldAndNew...).Replace(catalog.Builtin)
}

// PooledCatalog gives the plans aws and trial an account such as "dedicatedPool: aws".
func PooledCatalog(account string) string {
	return CatalogWith("{credentialsBinding: aws}", "{"+account+"}")
}

// TrialCatalog gives the plan trial a duration and a grace period.
func TrialCatalog(duration, grace string) string {
	return CatalogWith("{duration: 14d, gracePeriod: 7d}", "{duration: "+duration+", gracePeriod: "+grace+"}")
}
