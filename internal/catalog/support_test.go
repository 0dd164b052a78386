package catalog

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/schema"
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
	minimalDefaults = "defaults: {region: eu-central-1, machineType: m6i.large}"
)

func planWith(keys ...string) string {
	return onePlan + "        " + strings.Join(keys, "\n        ") + "\n"
}

func defaultsWith(more string) string { return strings.Replace(minimalDefaults, "}", ", "+more+"}", 1) }

func sampleProfiles() Profiles {
	profiles := Profiles{}
	for _, profile := range landscape.CloudProfiles() {
		profiles[profile.Name] = &profile.Spec
	}
	return profiles
}

func registryOf(tb testing.TB, text string, profiles Profiles) *Registry {
	tb.Helper()
	file, err := Parse("f", []byte(text))
	require.NoError(tb, err)
	registry, err := NewRegistry(file, profiles)
	require.NoError(tb, err)
	return registry
}

func firstPlan(tb testing.TB, text string) *ResolvedPlan {
	tb.Helper()
	return registryOf(tb, text, sampleProfiles()).Current().Plans[0]
}

func specOf(t *testing.T, plan *ResolvedPlan, parameters string) model.Spec {
	t.Helper()
	config, err := plan.Create("id", json.RawMessage(parameters), model.Context{InstanceName: "mine", UserID: "ada"})
	require.NoError(t, err, parameters)
	return config.Spec
}

// refusal returns the error for parameters that a new instance of the plan must not accept.
func refusal(t *testing.T, plan *ResolvedPlan, parameters string) *ParameterError {
	t.Helper()
	_, err := plan.Create("id", json.RawMessage(parameters), model.Context{})
	var refused *ParameterError
	require.ErrorAs(t, err, &refused, parameters)
	return refused
}

// problemCodes returns the code of each of an error's problems, by the problem's field.
func problemCodes(err *ParameterError) map[string]schema.Code {
	codes := map[string]schema.Code{}
	for _, problem := range err.Problems {
		codes[problem.Field()] = problem.Code
	}
	return codes
}

func assertRefused(t *testing.T, plan *ResolvedPlan, parameters, field string, code schema.Code) {
	t.Helper()
	assert.Equal(t, map[string]schema.Code{field: code}, problemCodes(refusal(t, plan, parameters)), parameters)
}
