package catalog

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/schema"
	"github.com/trellis-broker/trellis/internal/testenv/cost"
)

var requestBudget = cost.Budget{CPU: time.Second, Bytes: 16 << 20}

// widePlan is the built-in plan aws on a profile with 1,200 machine types.
func widePlan(tb testing.TB) *ResolvedPlan {
	profiles := sampleProfiles()
	cost.Widen(profiles["aws"])
	return registryOf(tb, Builtin, profiles).Current().Plans[0]
}

func labelled(labels int) string {
	return cost.Pools(1, `"labels":{`+cost.Join(labels, `"k#":"v"`)+`}`)
}

func TestTheCostliestParametersAreCheapOnAWideProfileAndStopAtAFewProblems(t *testing.T) {
	plan := widePlan(t)
	for _, request := range cost.Requests() {
		t.Run(request.Name, func(t *testing.T) {
			var err error
			requestBudget.Check(t, func() { _, err = plan.Create("id", []byte(request.Parameters), model.Context{}) })
			if request.Accepted {
				require.NoError(t, err)
				return
			}
			var refused *ParameterError
			require.ErrorAs(t, err, &refused)
			assert.LessOrEqual(t, len(refused.Problems), schema.MaxProblems)
			assert.Less(t, len(refused.Message), 9500)
		})
	}
}

func TestATypoIsStillCorrectedAmongManyMachineTypes(t *testing.T) {
	refused := refusal(t, widePlan(t), `{"machineType":"standard_NC1150ads_A100v4"}`)
	assert.Contains(t, refused.Message, `did you mean "Standard_NC1150ads_A100_v4"?`)
}

func TestEveryListMapAndStringOfAParameterHasALimit(t *testing.T) {
	var check func(name string, s *schema.Schema)
	check = func(name string, s *schema.Schema) {
		switch {
		case s.Type == "string":
			// The pattern of a module's channel has its own limit.
			assert.True(t, s.MaxLength > 0 || len(s.Enum) > 0 || strings.HasSuffix(name, ".channel"), name)
		case s.Items != nil:
			assert.Positive(t, s.MaxItems, name)
			check(name+"[]", s.Items)
		case s.Values != nil:
			assert.Positive(t, s.MaxProperties, name)
			check(name+".*", s.Values)
		}
		for key, property := range s.Properties {
			check(name+"."+key, property)
		}
	}
	example, err := os.ReadFile("../../examples/kyma-catalog.yaml")
	require.NoError(t, err)
	for _, plan := range []*ResolvedPlan{firstPlan(t, Builtin+egress), firstPlan(t, string(example))} {
		check(plan.Name, plan.CreateSchema.Schema)
		check(plan.Name, plan.BindSchema.Schema)
	}
}

func TestAPoolTakesAHundredLabels(t *testing.T) {
	plan := firstPlan(t, Builtin)
	assert.Len(t, specOf(t, plan, labelled(100)).Pools[0].Labels, 100)
	assertRefused(t, plan, labelled(101), "additionalWorkerNodePools[0].labels", schema.Invalid)
}

func TestParametersAreLimitedByTheSizeInWhichTheyAreStored(t *testing.T) {
	plan := firstPlan(t, Builtin)
	annotated := func(character string) string {
		return cost.Pools(10, `"annotations":{"a":"`+strings.Repeat(character, 4000)+`"}`)
	}
	assert.Len(t, specOf(t, plan, annotated("a")+strings.Repeat(" ", 100<<10)).Pools, 10)
	assert.Contains(t, refusal(t, plan, annotated("<")).Message, "the limit is 65536")
}

func TestAParameterBeyondTheTenthProblemIsNotResolvedUnchecked(t *testing.T) {
	refused := refusal(t, firstPlan(t, Builtin), `{`+cost.Join(10, `"a#":1`)+`,"zones":7,"kubernetesVersion":[]}`)
	require.Len(t, refused.Problems, 10)
	for _, problem := range refused.Problems {
		assert.Equal(t, schema.UnknownKey, problem.Code)
	}
}

func TestLabelsStoredAboveTheLimitDoNotBlockAnUpdate(t *testing.T) {
	const other = `      - {id: q, name: other, description: d, provider: aws, cloudProfile: aws, volumeType: gp3,
         account: {credentialsBinding: aws}, ` + minimalDefaults + "}\n"
	plans := registryOf(t, planWith(minimalDefaults, "upgrades: [other]")+other, sampleProfiles()).Current().Plans
	update := func(to *ResolvedPlan, stored, patch string) (model.Config, error) {
		change := changeOf(t, plans[0], labelled(1), patch)
		change.Current.Parameters = json.RawMessage(stored)
		config, _, err := to.Update(change)
		return config, err
	}
	for _, plan := range plans {
		config, err := update(plan, labelled(28_900), `{"autoScalerMax":9}`)
		require.NoError(t, err, plan.Name)
		assert.Contains(t, string(config.Parameters), `"k28899"`)
	}

	resized := strings.Replace(labelled(200), `"labels"`, `"autoScalerMax":7,"labels"`, 1)
	config, err := update(plans[0], labelled(200), resized)
	require.NoError(t, err, "the pool is sent again with the labels that it has")
	assert.Len(t, config.Spec.Pools[0].Labels, 200)

	_, err = update(plans[0], labelled(200), labelled(201))
	require.ErrorAs(t, err, new(*ParameterError))
}

// aliasBomb has ten lines, each of which repeats the one before ten times.
func aliasBomb(first, format string) string {
	text := "x-0: &a0 " + first + "\n"
	for i := 1; i < 10; i++ {
		text += fmt.Sprintf("x-%d: &a%d "+format+"\n", i, i, cost.Join(10, fmt.Sprintf("*a%d", i-1)))
	}
	return text
}

var oversizedFiles = map[string]struct{ text, says string }{
	"aliases":         {aliasBomb("a", "[%s]"), "aliases expanded"},
	"merges":          {aliasBomb("{a: 1}", "{<<: [%s]}"), "aliases expanded"},
	"a long text":     {"x-a: &a " + strings.Repeat("a", 100<<10) + "\nb: [" + cost.Join(100, "*a") + "]", "aliases expanded"},
	"a cycle":         {"a: &a {<<: *a}", "its own alias"},
	"nesting":         {"a: " + strings.Repeat("[", 200) + strings.Repeat("]", 200), "deeper than 100"},
	"keys":            {"{" + cost.Join(501, "a#: 1") + "}", "501 keys; the limit is 500"},
	"repeated keys":   {strings.Repeat("a: 1\n", 500), "already defined"},
	"entries":         {"egressRanges: [" + cost.Join(5001, "a") + "]", "5001 entries; the limit is 5000"},
	"problems":        {"services: [" + cost.Join(5000, "{}") + "]", "stops at 10 problems"},
	"a long anchor":   {"a: *" + strings.Repeat("a", 100<<10), "unknown anchor"},
	"plans, by alias": {strings.Replace(onePlan, "- id: p", "- &p\n        id: p", 1) + strings.Repeat("      - *p\n", 200), "201 plans"},
}

func TestAnOversizedCatalogIsRefusedCheaplyWithItsCause(t *testing.T) {
	for name, file := range oversizedFiles {
		t.Run(name, func(t *testing.T) {
			var err error
			cost.Budget{CPU: 2 * time.Second, Bytes: 32 << 20}.Check(t, func() { _, err = Parse("f", []byte(file.text)) })
			require.ErrorContains(t, err, file.says)
			assert.Less(t, len(err.Error()), 2000)
		})
	}
	path := filepath.Join(t.TempDir(), "catalog.yaml")
	require.NoError(t, os.WriteFile(path, []byte(Builtin+strings.Repeat("\n", 1<<20)), 0o600))
	_, err := Load(path)
	assert.ErrorContains(t, err, "larger than 1 MiB")
}
