package catalog

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/schema"
)

// later returns a request to update an instance of a plan that has changed since the instance was created.
func later(t *testing.T, yesterday, today *ResolvedPlan, parameters, patch string) Change {
	t.Helper()
	change := changeOf(t, yesterday, parameters, patch)
	change.From = today
	require.NoError(t, json.Unmarshal(encode(change.Current), &change.Current), "as it comes from storage")
	return change
}

func updated(t *testing.T, change Change) (model.Spec, []model.Field) {
	t.Helper()
	config, mask, err := change.From.Update(change)
	require.NoError(t, err, string(change.Patch))
	return config.Spec, mask
}

func patchesOf(spec model.Spec) string { return string(encode(spec.Plan.Patches)) }

func TestACustomersUpdatePicksUpNoChangedDefaultOrPatch(t *testing.T) {
	const kyma = "kyma: {channel: regular, modules: [{name: istio}]}"
	yesterday := planOf(t, policy, kyma)
	today := firstPlan(t, strings.NewReplacer("m6i.large", "m6i.xlarge, autoScalerMax: 9, networking: {nodes: 10.1.0.0/16}",
		"4096", "512", "cost-centre", "payer", "gvisor", "kata", "istio", "other", "regular", "fast").Replace(planWith(minimalDefaults, policy, kyma)))
	const before = `{"costCentre":"4711","additionalWorkerNodePools":[{"name":"old"}]}`
	for patch, all := range map[string]string{
		`{"costCentre":"1234"}`:                                         strings.Replace(before, "4711", "1234", 1),
		`{"autoScalerMin":4}`:                                           strings.Replace(before, "{", `{"autoScalerMin":4,`, 1),
		`{"networking":{"mtu":1400}}`:                                   strings.Replace(before, "{", `{"networking":{"mtu":1400},`, 1),
		`{"modules":{"channel":"new"}}`:                                 strings.Replace(before, "{", `{"modules":{"channel":"new"},`, 1),
		`{"additionalWorkerNodePools":[{"name":"old","sandbox":true}]}`: strings.Replace(before, `"old"`, `"old","sandbox":true`, 1),
	} {
		got, _ := updated(t, later(t, yesterday, today, before, patch))
		want, err := yesterday.Create("id", json.RawMessage(all), model.Context{})
		require.NoError(t, err)
		want.Spec.Plan.Digest = ""
		assert.JSONEq(t, string(encode(want.Spec)), string(encode(got)), patch)
	}

	_, mask := updated(t, later(t, yesterday, today, before, `{"autoScalerMin":4}`))
	assert.Equal(t, []model.Field{model.FieldMinNodes}, mask)
	reset, mask := updated(t, later(t, yesterday, today, `{"costCentre":"4711","pids":100}`, `{"pids":null}`))
	assert.Contains(t, patchesOf(reset), "512", "what a request resets gets today's default")
	assert.Contains(t, mask, model.FieldShoot)
}

func TestAnUpdateKeepsToTheOperatorsRules(t *testing.T) {
	plan := planOf(t, policy)
	for patch, want := range map[string]schema.Code{
		`{"costCentre":null}`:               schema.Required,
		`{"networking":{"dualStack":true}}`: schema.CannotChange,
	} {
		assert.Equal(t, want, refusedUpdate(t, plan, changeOf(t, plan, paid, patch)).Problems[0].Code, patch)
	}
	updated(t, changeOf(t, plan, paid, `{"networking":{"dualStack":false}}`))

	vpc := planOf(t, "parameters: {vpc: {schema: {type: string}, default: a}}",
		onePatch(`{spec: {provider: {infrastructureConfig: {networks: {vpc: {id: "${parameters.vpc}"}}}}}}`))
	assert.Equal(t, ChangeNotPossible, refusedUpdate(t, vpc, changeOf(t, vpc, "", `{"vpc":"b"}`)).Code)
}

func TestAParameterThatIsNewerThanTheInstance(t *testing.T) {
	const (
		optional = "parameters: {big: {schema: {type: boolean}, default: false}}"
		ifBig    = "{if: parameters.big, patch: {metadata: {labels: {size: big}}}}"
	)
	yesterday := planOf(t)
	spec, _ := updated(t, later(t, yesterday, planOf(t, optional, "shoot: ["+ifBig+"]"), "", `{"big":true}`))
	assert.Contains(t, patchesOf(spec), "big", "it works at once if the instance is not behind")

	behind := planOf(t, optional, "shoot: ["+ifBig+", {patch: {spec: {purpose: testing}}}]")
	change := later(t, yesterday, behind, "", `{"big":true}`)
	assert.Equal(t, ChangeNotPossible, refusedUpdate(t, behind, change).Code)
	change.ApplyMaintenance = true
	spec, mask := updated(t, change)
	assert.Len(t, spec.Plan.Patches, 2)
	assert.Contains(t, mask, model.FieldShoot)

	today := planOf(t, policy)
	change = later(t, yesterday, today, "", paid)
	assert.Contains(t, today.Compare("id", change.Current).Obstacle, "costCentre: is required")
	config, _, err := today.Update(change)
	require.NoError(t, err)
	assert.Empty(t, config.Spec.Plan.Patches)
	assert.Equal(t, []model.Field{model.FieldShoot}, today.Compare("id", config).Fields)
}

func TestWhoIsBehindAChangedPlan(t *testing.T) {
	const (
		filter = "extensions: [{type: shoot-networking-filter, enabled: true}]"
		own    = `{"machineType":"c7i.xlarge","autoScalerMax":4,"additionalWorkerNodePools":[{"name":"a","machineType":"m6i.large"}]}`
	)
	changed := func(old, replacement string) string {
		return strings.Replace(planWith(minimalDefaults, filter), old, replacement, 1)
	}
	for name, c := range map[string]struct {
		today, parameters string
		fields            []model.Field
		leftAlone         []string
		obstacle          string
	}{
		"only a description": {today: changed("A plan that", "A plan which")},
		"only a parameter":   {today: planWith(minimalDefaults, filter, "parameters: {a: {schema: {type: string}}}")},
		"a default":          {today: changed("m6i.large", "m6i.xlarge"), fields: []model.Field{model.FieldMachineType}},
		"a pool's default": {
			today: changed("m6i.large", "m6i.xlarge"), parameters: `{"machineType":"m6i.large","additionalWorkerNodePools":[{"name":"a"}]}`,
			fields: []model.Field{model.FieldPools},
		},
		"a default that the customer has overridden": {today: changed("m6i.large", "m6i.xlarge"), parameters: own},
		"a fixed value": {
			today: planWith(minimalDefaults, filter, "fixed: [machineType]"), parameters: own, fields: []model.Field{model.FieldMachineType},
		},
		"a default that contradicts the customer": {
			today: changed("m6i.large", "m6i.large, autoScalerMin: 5"), parameters: own, obstacle: "autoScalerMin",
		},
		"the region and the networks": {
			today:     changed("eu-central-1", "eu-west-2, networking: {nodes: 10.1.0.0/16}") + "        networkType: cilium\n",
			leftAlone: []string{"networkType", "region", "networking"},
		},
		"a patch of the networks": {
			today:     planWith(minimalDefaults, filter, onePatch("{spec: {networking: {type: cilium}}}")),
			leftAlone: []string{"spec.networking.type"},
		},
		"the purpose and the volume type": {
			today: changed("gp3", "gp2\n        purpose: testing"), fields: []model.Field{model.FieldPlan, model.FieldVolumeType},
		},
		"an extension that has left": {today: planWith(minimalDefaults), fields: []model.Field{model.ExtensionSwitch(model.FilterExtension)}},
	} {
		t.Run(name, func(t *testing.T) {
			today := firstPlan(t, c.today)
			current := later(t, planOf(t, filter), today, c.parameters, "").Current
			gap := today.Compare("id", current)
			assert.ElementsMatch(t, c.fields, gap.Fields)
			assert.Equal(t, c.leftAlone, gap.LeftAlone)
			assert.Equal(t, c.obstacle != "", gap.Obstacle != "", gap.Obstacle)
			assert.Contains(t, gap.Obstacle, c.obstacle)
			assert.Equal(t, current.Parameters, gap.Config.Parameters)
			if c.obstacle == "" {
				gap.Config.Spec.Plan.Digest = "" // so that it is really compared
				assert.False(t, today.Compare("id", gap.Config).Behind())
			}
		})
	}
}

func TestNoRuntimeOfAnUnchangedPlanIsBehind(t *testing.T) {
	every, err := os.ReadFile("../shoot/testdata/every-parameter.json")
	require.NoError(t, err)
	plans := registryOf(t, Builtin+egress, sampleProfiles()).Current().Plans
	for i, plan := range append(plans, plans[0]) {
		parameters := map[bool]string{true: string(every)}[i == len(plans)]
		current := later(t, plan, plan, parameters, "").Current
		current.Spec.Plan = model.PlanSpec{} // as an earlier release stored it
		assert.Empty(t, plan.Compare("id", current).String(), plan.Name)
	}
}

func TestZonesAreAddedOnlyByAPlanThatHasMore(t *testing.T) {
	two := planOf(t, "zoneCount: 2")
	grown, _, err := two.Update(changeOf(t, two, `{"autoScalerMin":1,"autoScalerMax":1}`, `{"autoScalerMax":9}`))
	require.NoError(t, err)
	assert.Len(t, planOf(t, "zoneCount: 2", "purpose: testing").Compare("id", grown).Config.Spec.Zones, 1)
	assert.Len(t, planOf(t, "zoneCount: 3").Compare("id", grown).Config.Spec.Zones, 3)

	plans := registryOf(t, Builtin, sampleProfiles()).Current().Plans
	paying, _, err := plans[0].Update(changeOf(t, plans[4], "", ""))
	require.NoError(t, err)
	assert.Len(t, paying.Spec.Zones, 3)
}

func TestAChangedPlanDoesNotReachAParameterThatIsNotUpdatable(t *testing.T) {
	const (
		declared    = "parameters: {a: {schema: {type: string}, updatable: false}}"
		withDefault = "parameters: {a: {schema: {type: string}, updatable: false, default: new}}"
	)
	label := labelFrom("parameters.?a")
	for _, c := range []struct{ yesterday, parameters, today string }{
		{declared, "", withDefault},
		{strings.Replace(withDefault, "new", "old", 1), "", withDefault},
		{declared, `{"a":"own"}`, withDefault + "\n        fixed: [a]"},
	} {
		today := planOf(t, c.today, label)
		current := later(t, planOf(t, c.yesterday, label), today, c.parameters, "").Current
		assert.Empty(t, today.Compare("id", current).String(), c)
	}
}

func TestAnUpdateBetweenTwoStatesOfAPlanHidesNoGap(t *testing.T) {
	usual, brief := planOf(t), firstPlan(t, planWith(defaultsWith("autoScalerMax: 9")))
	config, _, err := brief.Update(later(t, usual, brief, `{"autoScalerMax":5}`, `{"autoScalerMax":null}`))
	require.NoError(t, err)
	assert.Equal(t, []model.Field{model.FieldMaxNodes}, usual.Compare("id", config).Fields)
}
