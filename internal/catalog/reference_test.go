package catalog

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/internal/schema"
)

var update = flag.Bool("update", false, "rewrite docs/reference/parameters.md")

const (
	exampleRequest = `{"region": "eu-west-2", "machineType": "m6i.xlarge", "autoScalerMax": 6}`
	exampleMistake = `{"region": "eu-west2", "autoScalerMax": "6"}`
	referencePage  = `<!-- Generated from the schemas: go test ./internal/catalog -run TestParameterReference -update -->

# Parameters

No built-in parameter is required, and null at the top level stands for the default. A plan can add
[its own](../operating/patches.md), which ~trellis catalog parameters~ lists.

~~~sh
cf create-service kubernetes aws my-cluster -c '%s'
~~~

Bad parameters get a 400 that lists the problems, and nothing is stored. For ~%s~:

~~~text
%s
~~~

## Instances

Defaults and bounds are those of the built-in plan ~aws~; each plan publishes its own in the
[catalog](../operating/catalog.md). "Not in" names the built-in plans that fix a parameter or lack it.
~accessControlList~ is offered only where the operator has set ~egressRanges~, and ~modules~ only in a
plan with ~kyma~. [Updates](../using/updates.md) says how parameters merge.

| Name | Type | Default | Bounds | Updatable | Not in | Description |
|---|---|---|---|---|---|---|
%s
## Bindings

| Name | Type | Default | Bounds | Description |
|---|---|---|---|---|
%s%s`
)

func TestParameterReference(t *testing.T) {
	plans := registryOf(t, Builtin+egress, sampleProfiles()).Current().Plans
	example, err := os.ReadFile("../../examples/kyma-catalog.yaml")
	require.NoError(t, err)
	aws, kyma := plans[0], registryOf(t, string(example), sampleProfiles()).Current().Plans[0]
	var instance, binding, nested strings.Builder
	for _, param := range builtin.parameters {
		name := param.name()
		var property *schema.Schema
		var without []string
		for _, plan := range plans {
			offered := plan.CreateSchema.Properties[name]
			if offered == nil {
				without = append(without, plan.Name)
			} else if property == nil {
				property = offered
			}
		}
		property = cmp.Or(property, kyma.CreateSchema.Properties[name])
		require.NotNil(t, property, "no built-in plan offers %s, so the reference cannot describe it", name)
		updatable := "yes"
		if param.immutable {
			updatable = "no"
		}
		instance.WriteString(property.Row(name, updatable, strings.Join(without, ", ")))
		if keys := property.Rows(""); keys != "" {
			fmt.Fprintf(&nested, "\n## Keys of `%s`\n\n%s%s", name, schema.TableHeader, keys)
		}
	}
	binding.WriteString(aws.BindSchema.Rows(""))
	assert.Equal(t, "eu-west-2", specOf(t, aws, exampleRequest).Region)
	page := fmt.Sprintf(strings.ReplaceAll(referencePage, "~", "`"),
		exampleRequest, exampleMistake, refusal(t, aws, exampleMistake).Message, &instance, &binding, &nested)

	const path = "../../docs/reference/parameters.md"
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(page), 0o600))
	}
	written, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, page, string(written), "the page is stale; run: go test ./internal/catalog -update")
}
