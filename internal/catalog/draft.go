package catalog

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/schema"
)

// draft is a spec in the making.
type draft struct {
	*ResolvedPlan
	instanceID string
	context    model.Context
	// given is the customer's parameters; values is those over the plan's defaults.
	given, values Values
	spec          model.Spec
	// before is the spec that an update starts from, and nil for a new cluster.
	before *model.Spec
	// named, if set, is the only parts of extensions that may change.
	named fieldSet

	// problems make a request invalid; obstacles make a valid one impossible for this cluster.
	problems, obstacles schema.Problems
}

func (o *ResolvedPlan) draft(instanceID string, context model.Context, given Values, problems schema.Problems) *draft {
	values := maps.Clone(o.Defaults)
	maps.Copy(values, given)
	return &draft{ResolvedPlan: o, instanceID: instanceID, context: context, given: given, values: values, problems: problems}
}

func (d *draft) resolveAll() {
	d.spec = model.Spec{
		Provider: d.Provider, CloudProfile: d.CloudProfile, Account: d.Account.CredentialsBinding, AccountPool: d.Account.Pool(), Purpose: d.Purpose,
		OpenStack: model.OpenStack(d.OpenStack), VolumeType: d.VolumeType,
		Image:    model.Image{Name: d.MachineImage, Version: d.MaintenanceInfo.MachineImageVersion},
		MainPool: model.Pool{Name: model.MainPoolName},
	}
	d.resolve(func(model.Field) bool { return true })
}

// resolve sets the named fields, then checks the rules that bear on one of them. Whatever already
// has a problem is left out of both, so that one mistake is reported once.
func (d *draft) resolve(named func(model.Field) bool) {
	for _, p := range parameters {
		if named(p.field) && d.sound(p.field) {
			p.resolve(d, at{string(p.field)})
		}
	}
	for _, rule := range rules {
		concerned := false
		for _, field := range rule.fields {
			concerned = concerned || named(field)
		}
		if concerned && d.sound(rule.fields...) {
			rule.check(d)
		}
	}
}

func (d *draft) sound(fields ...model.Field) bool {
	for _, field := range fields {
		if d.problems.Under(string(field)) || d.obstacles.Under(string(field)) {
			return false
		}
	}
	return true
}

// at is the path of a value among the parameters.
type at []string

func field(name model.Field) at { return at{string(name)} }

func (a at) key(name string) at { return append(slices.Clip(a), name) }
func (a at) index(i int) at     { return a.key(strconv.Itoa(i)) }

// value returns a parameter that has passed the schema, or its default, or else the zero value.
func value[T any](d *draft, path at) T { return decode[T](d, path, d.values[path[0]]) }

func decode[T any](d *draft, path at, encoded json.RawMessage) (decoded T) {
	if encoded != nil {
		if err := schema.Decode(encoded, &decoded); err != nil {
			d.problems.Add(path, "cannot be read: %v", err)
		}
	}
	return decoded
}
