package catalog

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/simulator/landscape"
)

const (
	egress = "egressRanges: [192.0.2.0/28]\n"
	// onePlan has twelve lines, so a key that is added to the plan is on line 13.
	onePlan = `services:
  - id: s
    name: kubernetes
    description: Clusters.
    plans:
      - id: p
        name: own
        description: A plan that no code knows.
        provider: aws
        cloudProfile: aws
        account: {credentialsBinding: aws}
        volumeType: gp3
`
	usual = "defaults: {region: eu-central-1, machineType: m6i.large}"
)

func planWith(keys ...string) string {
	return onePlan + "        " + strings.Join(keys, "\n        ") + "\n"
}

func defaultsWith(more string) string { return strings.Replace(usual, "}", ", "+more+"}", 1) }

func sampleProfiles() Profiles {
	profiles := Profiles{}
	for _, profile := range landscape.CloudProfiles() {
		profiles[profile.Name] = &profile.Spec
	}
	return profiles
}

func shopOf(tb testing.TB, text string, profiles Profiles) *Registry {
	tb.Helper()
	file, err := Parse("f", []byte(text))
	require.NoError(tb, err)
	shop, err := NewRegistry(file, profiles)
	require.NoError(tb, err)
	return shop
}

func firstOffer(tb testing.TB, text string) *ResolvedPlan {
	tb.Helper()
	return shopOf(tb, text, sampleProfiles()).Current().Plans[0]
}

func specOf(t *testing.T, offer *ResolvedPlan, parameters string) model.Spec {
	t.Helper()
	config, err := offer.Create("id", json.RawMessage(parameters), model.Context{InstanceName: "mine", UserID: "ada"})
	require.NoError(t, err, parameters)
	return config.Spec
}

func refusal(t *testing.T, offer *ResolvedPlan, parameters string) string {
	t.Helper()
	_, err := offer.Create("id", json.RawMessage(parameters), model.Context{})
	var refused *ParameterError
	require.ErrorAs(t, err, &refused, parameters)
	return refused.Message
}
