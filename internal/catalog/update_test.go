package catalog

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/schema"
)

// changeOf creates an instance of a plan, and returns a request to update it with a patch.
func changeOf(t *testing.T, plan *ResolvedPlan, parameters, patch string) Change {
	t.Helper()
	config, err := plan.Create("id", json.RawMessage(parameters), model.Context{})
	require.NoError(t, err, parameters)
	return Change{InstanceID: "id", From: plan, Current: config, Revision: plan.Revision, Patch: json.RawMessage(patch)}
}

func refusedUpdate(t *testing.T, plan *ResolvedPlan, change Change) *ParameterError {
	t.Helper()
	_, _, err := plan.Update(change)
	var refused *ParameterError
	require.ErrorAs(t, err, &refused, string(change.Patch))
	return refused
}

func TestARefusedUpdateHasACode(t *testing.T) {
	plans := registryOf(t, Builtin, sampleProfiles()).Current().Plans
	aws, azure := plans[0], plans[1]
	for patch, want := range map[string]ErrorCode{
		`[]`:                          InvalidParameters,
		`{"autoScalerMin":21}`:        InvalidParameters,
		`{"region":"eu-west-2"}`:      ChangeNotPossible,
		`{"highAvailability":"zone"}`: ChangeNotPossible,
		`{"region":"eu-west-2","autoScalerMin":21}`: InvalidParameters,
	} {
		refused := refusedUpdate(t, aws, changeOf(t, aws, `{"highAvailability":"node"}`, patch))
		assert.Equal(t, want, refused.Code, patch)
		assert.Equal(t, want == ChangeNotPossible, refused.Impossible(), patch)
	}
	refused := refusedUpdate(t, azure, changeOf(t, aws, "", ""))
	assert.Equal(t, PlanChangeNotAllowed, refused.Code)
	assert.True(t, refused.Impossible())
}

func TestANullForAnUnknownKeyIsRefused(t *testing.T) {
	plans := registryOf(t, Builtin, sampleProfiles()).Current().Plans
	aws, trial := plans[0], plans[4]
	assertRefused(t, aws, `{"regoin":null}`, "regoin", schema.UnknownKey)
	assert.Equal(t, specOf(t, trial, ""), specOf(t, trial, `{"autoScalerMax":null}`), "null asks for the default")

	for patch, field := range map[string]string{
		`{"regoin":null}`:                                      "regoin",
		`{"accessControlList":null}`:                           "accessControlList",
		`{"extensions":{"dns":null}}`:                          "extensions.dns",
		`{"extensions":{"shoot-dns-service":{"enbled":null}}}`: "extensions.shoot-dns-service.enbled",
	} {
		refused := refusedUpdate(t, aws, changeOf(t, aws, "", patch))
		assert.Equal(t, map[string]schema.Code{field: schema.UnknownKey}, problemCodes(refused), patch)
	}
}

func TestNullRemovesAStoredValueThatThePlanHasStoppedOffering(t *testing.T) {
	const stored = `{"accessControlList":{"allowedCIDRs":["203.0.113.0/24"]}}`
	change := changeOf(t, firstPlan(t, Builtin+egress), stored, `{"accessControlList":null}`)
	change.From = firstPlan(t, Builtin)
	config, mask, err := change.From.Update(change)
	require.NoError(t, err)
	assert.Empty(t, config.Spec.AllowedCIDRs)
	assert.Equal(t, []model.Field{model.FieldAccessControl}, mask)
}

func TestAPlanChangeAppliesNewDefaultsOnlyWhereTheCustomerSetNothing(t *testing.T) {
	plans := registryOf(t, Builtin, sampleProfiles()).Current().Plans
	aws, trial := plans[0], plans[4]
	change := changeOf(t, trial, `{"region":"eu-west-2","kubernetesVersion":"1.35"}`, `{"autoScalerMax":7}`)
	config, mask, err := aws.Update(change)
	require.NoError(t, err)
	assert.EqualValues(t, 3, config.Spec.MainPool.Min)
	assert.EqualValues(t, 7, config.Spec.MainPool.Max)
	assert.Len(t, config.Spec.Zones, 3)
	assert.Equal(t, "eu-west-2", config.Spec.Region)
	assert.Equal(t, "1.35.4", config.Spec.KubernetesVersion)
	assert.ElementsMatch(t, []model.Field{
		model.FieldPlan, model.FieldMinNodes, model.FieldMaxNodes, model.FieldZones,
		model.ExtensionSwitch("shoot-dns-service"), model.ExtensionSwitch("shoot-cert-service"),
	}, mask)
}
