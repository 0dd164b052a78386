package catalog

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/schema"
)

// OwnParameter declares a parameter that an operator adds to a plan, for its patches to use.
type OwnParameter struct {
	Schema   json.RawMessage `json:"schema"`
	Required bool            `json:"required,omitempty"`
	Default  json.RawMessage `json:"default,omitempty"`
	// Updatable defaults to true.
	Updatable *bool `json:"updatable,omitempty"`
	// Example is the value of a required parameter with which the plan is checked.
	Example json.RawMessage `json:"example,omitempty"`
}

func (o OwnParameter) updatable() bool { return ptr.Deref(o.Updatable, true) }

// ownName is the name of an operator's parameter: key, object.key or additionalWorkerNodePools[].key.
type ownName string

const (
	poolsName  = string(model.FieldPools)
	poolPrefix = poolsName + "[]."
	// maxOwnParameters is for one plan.
	maxOwnParameters = 100
)

// ownKey must be usable as a field in CEL.
var ownKey = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]{0,62}$`)

// split returns the built-in parameter that holds this one, or "", and the key.
func (n ownName) split() (parent, key string) {
	if key, onPool := strings.CutPrefix(string(n), poolPrefix); onPool {
		return poolsName, key
	}
	if parent, key, nested := strings.Cut(string(n), "."); nested {
		return parent, key
	}
	return "", string(n)
}

// field returns the top-level parameter that a request names to change this one.
func (n ownName) field() model.Field {
	parent, key := n.split()
	if parent == "" {
		return model.Field(key)
	}
	return model.Field(parent)
}

// ownValue is one place where a request can have a value for an operator's parameter.
type ownValue struct {
	path fieldPath
	// pool is the name of the pool that it is on, if any.
	pool string
	// value is nil if the request has none there.
	value json.RawMessage
}

// valuesIn returns the parameter's one value or, for a parameter of pools, that of each additional pool.
func (n ownName) valuesIn(given Values) (values []ownValue) {
	switch parent, key := n.split(); parent {
	case "":
		return []ownValue{{path: fieldPath{key}, value: given[key]}}
	case poolsName:
		var pools []Values
		_ = json.Unmarshal(given[parent], &pools) // the schema reports what is no list of objects
		for i, pool := range pools {
			found := ownValue{path: fieldPath{parent}.index(i).key(key), value: pool[key]}
			_ = json.Unmarshal(pool["name"], &found.pool)
			values = append(values, found)
		}
		return values
	default:
		return []ownValue{{path: fieldPath{parent, key}, value: keysOf(given[parent])[key]}}
	}
}

func (p *Plan) ownNames() (names []ownName) {
	for _, name := range slices.Sorted(maps.Keys(p.Parameters)) {
		names = append(names, ownName(name))
	}
	return names
}

func (p *Plan) own(name ownName) OwnParameter { return p.Parameters[string(name)] }

// ownIn returns the operator's parameters inside a built-in one or, for "", those at the top level.
func (p *Plan) ownIn(wanted string) []ownName {
	return slices.DeleteFunc(p.ownNames(), func(name ownName) bool {
		parent, _ := name.split()
		return parent != wanted
	})
}

// parameterNames lists the top-level parameters: the built-in ones, and the operator's.
func (p *Plan) parameterNames() []string {
	names := builtin.names()
	for _, name := range p.ownIn("") {
		names = append(names, string(name))
	}
	return names
}

// setOwnDefaults lets a value under the plan's defaults override that of a declaration.
func (p *Plan) setOwnDefaults() {
	for _, name := range p.ownNames() {
		declared := p.own(name)
		parent, key := name.split()
		if parent == poolsName {
			continue
		}
		if value := name.valuesIn(p.Defaults)[0].value; value != nil {
			declared.Default = value
			p.Parameters[string(name)] = declared
		}
		if parent == "" && declared.Default != nil && !slices.Contains(builtin.names(), key) {
			p.Defaults[key] = declared.Default
		}
	}
}

// planValues returns the values that the plan gives to what the customer has not set. The operator's nested
// parameters are listed under their whole names.
func (p *Plan) planValues(given Values) Values {
	values := maps.Clone(p.Defaults)
	for name, declared := range p.Parameters {
		if declared.Default != nil {
			values[name] = declared.Default
		} else if !declared.updatable() && !declared.Required {
			values[name] = json.RawMessage("null") // so that a later default does not reach the instance
		}
	}
	maps.DeleteFunc(values, func(name string, _ json.RawMessage) bool { return given[name] != nil })
	return values
}

// checkRequired reports each required parameter of the operator's that has no value.
func (r *resolver) checkRequired(selected func(model.Field) bool) {
	for _, name := range r.plan.ownNames() {
		if !r.plan.own(name).Required || !selected(name.field()) || !r.valid(name.field()) {
			continue
		}
		for _, given := range name.valuesIn(r.values) {
			if given.value == nil {
				r.problems.Add(schema.Required, given.path, "is required")
			}
		}
	}
}

// checkUpdatable reports a change to a parameter that is not updatable. A required parameter that is newer
// than the instance can be set once.
func (r *resolver) checkUpdatable(changed fieldSet) {
	for _, name := range r.plan.ownNames() {
		declared := r.plan.own(name)
		if declared.updatable() || !changed.has(name.field()) {
			continue
		}
		orDefault := func(value json.RawMessage) json.RawMessage {
			return firstValue(value, r.before.Plan.Values[string(name)], declared.Default)
		}
		stored := name.valuesIn(r.stored)
		for _, given := range name.valuesIn(r.given) {
			i := slices.IndexFunc(stored, func(old ownValue) bool { return old.pool == given.pool })
			if i < 0 || declared.Required && stored[i].value == nil {
				continue
			}
			if old := orDefault(stored[i].value); !sameValue(old, orDefault(given.value)) {
				r.problems.Add(schema.CannotChange, given.path, "cannot be changed; it is %s",
					model.Shorten(string(firstValue(old, json.RawMessage("null"))), 100))
			}
		}
	}
}

// ExampleParameters returns the least parameters that the plan accepts: an example of each required one.
// It leaves out one for which neither the operator nor its schema gives a value.
func (p *Plan) ExampleParameters() json.RawMessage {
	values := Values{}
	for _, name := range p.ownNames() {
		declared := p.own(name)
		parent, key := name.split()
		example := firstValue(declared.Example, schema.Sample(declared.Schema))
		switch {
		case !declared.Required || parent == poolsName || example == nil:
		case parent == "":
			values[key] = example
		default:
			values[parent] = firstValue(values[parent], p.Defaults[parent], json.RawMessage("{}"))
			values.mergeKey(parent, encode(Values{key: example}), 1)
		}
	}
	return encode(values)
}
