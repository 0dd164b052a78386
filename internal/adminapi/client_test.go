package adminapi_test

import (
	"net/http"
	"net/http/httptest"
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/internal/adminapi"
	"github.com/trellis-broker/trellis/internal/model"
)

func TestTheClientEscapesPathsAndQueries(t *testing.T) {
	t.Parallel()
	client := newAPI(t).Start().Admin()
	for _, name := range []string{"..", ".", "a/b", "100%", "a+b c,d&e=f;g#h?", "{plan}", "é"} {
		limits, err := client.SetQuota(t.Context(), name, "aws", adminapi.SetQuotaParams{}, adminapi.QuotaRequest{Quota: new(0)})
		require.NoError(t, err, name)
		require.Len(t, limits.Limits, 1)
		assert.Equal(t, name, limits.Limits[0].Tenant)
		_, err = client.RemoveQuota(t.Context(), name, "aws", adminapi.RemoveQuotaParams{})
		require.NoError(t, err, name)

		_, err = client.Events(t.Context(), adminapi.EventsParams{Runtime: name})
		assert.ErrorContains(t, err, `"`+name+`"`, "the error quotes the id that the server received")
	}
}

func TestTheClientReturnsARefusalsStatusAndReason(t *testing.T) {
	t.Parallel()
	_, err := newAPI(t).Start().Admin().Runtime(t.Context(), "nobody")
	var refusal *adminapi.StatusError
	require.ErrorAs(t, err, &refusal)
	assert.Equal(t, http.StatusNotFound, refusal.Status)
	assert.Equal(t, model.RefusedInstanceNotFound, refusal.Reason)
}

func TestTheClientNoticesAnotherServer(t *testing.T) {
	t.Parallel()
	other := httptest.NewServer(http.NotFoundHandler())
	defer other.Close()
	_, err := adminapi.Client{URL: other.URL}.Fleet(t.Context())
	var failure *adminapi.StatusError
	require.ErrorAs(t, err, &failure)
	assert.Zero(t, failure.Status)
	assert.Contains(t, failure.Description, "--admin-url")
}

func TestEveryFieldOfAFilterIsAParameter(t *testing.T) {
	t.Parallel()
	var filter model.Filter
	for field, value := range reflect.ValueOf(&filter).Elem().Fields() {
		if value.Kind() == reflect.Bool {
			value.SetBool(true)
		} else {
			value.SetString(field.Name)
		}
	}
	assert.Equal(t, filter, adminapi.Matching(filter).Filter())
}
