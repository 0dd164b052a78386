package scenario

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/internal/adminapi"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/test/harness"
)

func TestBothAPIsGiveTheReasonAndOnlyCustomersAreToldToAskTheOperator(t *testing.T) {
	w := newWorld(t).Start()
	w.Garden.HoldShoot(w.Provision(w.ID, "trial", "").Shoot.Name)
	toPaidPlan := fmt.Sprintf(`"plan_id":%q`, harness.PlanID("aws"))
	operation := w.Accepted(w.PatchWith(w.ID, toPaidPlan))
	must(w.Admin().Cancel(t.Context(), operation, adminapi.ReasonRequest{}))(t)
	w.Ends(w.ID, "failed")
	setQuota(t, w, "org", 0)

	toCustomer := w.PatchWith(w.ID, toPaidPlan)
	assert.Equal(t, model.RefusedQuotaExceeded, toCustomer.Reason())
	assert.Contains(t, toCustomer.Description, "ask the operator")

	_, err := w.Admin().Retry(t.Context(), operation)
	var toOperator *adminapi.StatusError
	require.ErrorAs(t, err, &toOperator)
	assert.Equal(t, model.RefusedQuotaExceeded, toOperator.Reason)
	assert.NotContains(t, toOperator.Error(), "the operator")
}
