package broker

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/trellis-broker/trellis/internal/model"
)

func TestEveryRefusalHasAStatusAndItsReasonInAHeader(t *testing.T) {
	for _, refusal := range model.Refusals() {
		reply := httptest.NewRecorder()
		new(broker).fail(reply, model.Refuse(refusal.Reason, "no"))
		assert.Equal(t, replies[refusal.Class].status, reply.Code, refusal.Reason)
		assert.NotEqual(t, http.StatusInternalServerError, reply.Code, refusal.Reason)
		assert.Equal(t, string(refusal.Reason), reply.Header().Get("X-Trellis-Reason"))
	}
}

func TestACustomerIsToldToAskTheOperator(t *testing.T) {
	reply := httptest.NewRecorder()
	new(broker).fail(reply, model.Refuse(model.RefusedQuotaExceeded, "delete an instance"))
	assert.JSONEq(t, `{"description": "delete an instance, or ask the operator for more"}`, reply.Body.String())
}
