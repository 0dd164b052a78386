package broker_test

import (
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"testing"

	"github.com/go-chi/chi/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/broker"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/testenv"
	"github.com/trellis-broker/trellis/test/harness"
)

const (
	instanceRoute = "/v2/service_instances/{instance_id}"
	bindingRoute  = instanceRoute + "/service_bindings/{binding_id}"
)

// toAStranger has, for each route, a valid request and what a platform gets that does not own its instance.
var toAStranger = map[string]struct {
	query, body string
	status      int
}{
	"GET /v2/catalog":      {status: http.StatusOK},
	"PUT " + instanceRoute: {harness.Async, harness.ProvisionBody("aws", ""), http.StatusConflict},
	"PATCH " + instanceRoute: {
		harness.Async, fmt.Sprintf(`{"service_id":%q,"parameters":{"autoScalerMax":9}}`, harness.ServiceID()), http.StatusNotFound,
	},
	"GET " + instanceRoute:                     {status: http.StatusNotFound},
	"DELETE " + instanceRoute:                  {query: harness.DeleteQuery, status: http.StatusGone},
	"GET " + instanceRoute + "/last_operation": {status: http.StatusNotFound},
	"PUT " + bindingRoute:                      {body: harness.BindBody(""), status: http.StatusNotFound},
	"GET " + bindingRoute:                      {status: http.StatusNotFound},
	"DELETE " + bindingRoute:                   {query: harness.DeleteQuery, status: http.StatusGone},
	"GET " + bindingRoute + "/last_operation":  {status: http.StatusNotFound},
}

func TestOnEveryRouteAnotherPlatformsInstanceDoesNotExist(t *testing.T) {
	testenv.Databases(t, func(t *testing.T, url string) {
		w := harness.NewWorld(t, harness.Simulated(t), url).UsePlatforms("owner", "stranger").Start()
		owner := w.As("owner")
		operation := owner.Provision("taken", "aws", "").Operations[0].ID
		owner.Bound("taken", "key", "")

		router := broker.New(nil, nil, slog.New(slog.DiscardHandler)).(chi.Routes)
		require.NoError(t, chi.Walk(router, func(method, route string, _ http.Handler, _ ...func(http.Handler) http.Handler) error {
			_, afterPrefix, _ := strings.Cut(route, "/v2/")
			want, known := toAStranger[method+" /v2/"+afterPrefix]
			require.True(t, known, "say in toAStranger what %s %s answers to another platform", method, route)
			send := func(as *harness.Platform, id string) harness.Reply {
				path := strings.NewReplacer("{region}", "eu", "{instance_id}", id, "{binding_id}", "key").Replace(route)
				return as.Do(method, path+want.query, want.body)
			}
			for _, stranger := range []*harness.Platform{w.As("stranger"), &w.Platform} {
				reply := send(stranger, "taken")
				assert.Equal(t, want.status, reply.Status, "%s %s", method, route)
				if want.status != http.StatusConflict {
					absent := send(stranger, "absent")
					assert.Equal(t, strings.ReplaceAll(absent.Body, "absent", "taken"), reply.Body, "%s %s", method, route)
					assert.Equal(t, absent.Reason(), reply.Reason(), "%s %s", method, route)
				}
			}
			return nil
		}))
		for _, id := range []string{operation, model.NewID()} {
			reply := w.As("stranger").Poll("taken", id)
			assert.Equal(t, strings.ReplaceAll(w.Poll("absent", id).Body, "absent", "taken"), reply.Body)
			assert.NotEqual(t, "succeeded", reply.State)
		}

		assert.Len(t, w.Runtime("taken").Operations, 1)
		assert.Equal(t, http.StatusOK, owner.Bind("taken", "key", "").Status, "the binding is untouched")
		owner.Deprovision("taken")
		assert.Equal(t, http.StatusNotFound, w.Poll("taken", "").Status, "nor does its tombstone exist")
		assert.Equal(t, "stranger", w.As("stranger").Provision("taken", "aws", "").Platform, "a deleted instance's id is free")
	})
}

func TestAPlatformSellsOnlyItsPlansInItsRegions(t *testing.T) {
	w := harness.NewWorld(t, harness.Simulated(t), testenv.SQLite(t))
	w.UsePlatforms("shop, plans: [trial, gcp], platformRegions: [eu, us]", "closed, plans: []").Start()
	shop := w.As("shop")
	own, all := shop.Do(http.MethodGet, "/v2/catalog", ""), w.Do(http.MethodGet, "/v2/catalog", "")
	assert.Contains(t, own.Body, harness.PlanID("gcp"))
	assert.NotContains(t, own.Body, harness.PlanID("aws"))
	assert.Contains(t, all.Body, harness.PlanID("aws"))
	assert.NotEqual(t, all.Header.Get("Etag"), own.Header.Get("Etag"))
	assert.JSONEq(t, `{"services":[]}`, w.As("closed").Do(http.MethodGet, "/v2/catalog", "").Body)

	shop.Refused(shop.Put("paid", "aws", ""), http.StatusBadRequest, model.RefusedPlanNotFound)
	assert.Equal(t, "eu", shop.Provision("trial", "trial", "").Context.PlatformRegion, "a path without a region is in the first")
	toPaid := fmt.Sprintf(`"plan_id":%q`, harness.PlanID("aws"))
	shop.Refused(shop.PatchWith("trial", toPaid), http.StatusBadRequest, model.RefusedPlanNotFound)
	assert.Equal(t, http.StatusOK, shop.Do(http.MethodGet, "/oauth/us/v2/catalog", "").Status)
	shop.Refused(shop.Do(http.MethodGet, "/oauth/asia/v2/catalog", ""), http.StatusForbidden, model.RefusedPlatformRegion)

	shop = w.UsePlatforms("shop, plans: [gcp]").Start().As("shop")
	assert.Equal(t, http.StatusOK, shop.Put("trial", "trial", "").Status, "an instance keeps a plan that has been withdrawn")
	shop.Accepted(shop.PatchWith("trial", fmt.Sprintf(`"plan_id":%q,"parameters":{"name":"kept"}`, harness.PlanID("trial"))))
	shop.Deprovision("trial")
}

func TestAGuesserIsThrottledOnBothPortsWhileTheRightfulCallerGetsIn(t *testing.T) {
	w := harness.NewWorld(t, harness.Simulated(t), testenv.SQLite(t)).Start()
	guesser := w.As("guesser")
	for port, guess := range map[string]func() harness.Reply{
		"broker": func() harness.Reply { return guesser.Do(http.MethodGet, "/v2/catalog", "") },
		"admin": func() harness.Reply {
			request, err := http.NewRequest(http.MethodGet, w.AdminURL+"/v1/work", nil)
			require.NoError(t, err)
			request.Header.Set("Authorization", "Bearer guess")
			return w.Send(request)
		},
	} {
		statuses := map[int]int{}
		for _, reply := range harness.AtOnce(40, func(int) harness.Reply { return guess() }) {
			statuses[reply.Status]++
			assert.Equal(t, reply.Status == http.StatusTooManyRequests, reply.Header.Get("Retry-After") != "", port)
		}
		assert.GreaterOrEqual(t, statuses[http.StatusUnauthorized], 20, port)
		assert.Positive(t, statuses[http.StatusTooManyRequests], port)
	}
	w.Provision("mine", "aws", "") // which uses both ports
}
