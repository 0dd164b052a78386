package expression

import (
	"fmt"
	"maps"
	"slices"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"

	"github.com/trellis-broker/trellis/internal/schema"
)

// Checker finds unknown names and type errors in expressions. It is not safe for concurrent use.
type Checker struct {
	env     *cel.Env
	objects *objectTypes
}

// NewChecker takes the variables as the properties of an object's schema.
func NewChecker(variables *schema.Schema) (*Checker, error) {
	base, err := environment()
	if err != nil {
		return nil, err
	}
	objects := &objectTypes{Provider: base.CELTypeProvider(), fields: map[string]map[string]*types.Type{}}
	options := []cel.EnvOption{cel.CustomTypeProvider(objects)}
	for name, variable := range variables.Properties {
		options = append(options, cel.Variable(name, objects.declare(name, variable)))
	}
	env, err := base.Extend(options...)
	return &Checker{env: env, objects: objects}, err
}

// TypeOf returns the type of an expression in JSON Schema's words, or "" if it is known only at run time.
func (c *Checker) TypeOf(e *Expression) (string, error) {
	c.objects.advice = ""
	checked, issues := c.env.Compile(e.source)
	if issues.Err() != nil {
		return "", fmt.Errorf("%w%s", describe(e.source, issues), c.objects.advice)
	}
	result := checked.OutputType()
	if result.TypeName() == types.OptionalType.TypeName() {
		result = result.Parameters()[0]
	}
	return jsonTypes[result.Kind()], nil
}

// TypeOfText is TypeOf for a string of a template.
func (c *Checker) TypeOfText(text *Text) (string, error) {
	for _, e := range text.expressions {
		result, err := c.TypeOf(e)
		switch {
		case err != nil || text.isWhole():
			return result, err
		case result == "object" || result == "array":
			return "", notText(e)
		}
	}
	return "string", nil
}

var jsonTypes = map[types.Kind]string{
	types.StringKind: "string", types.IntKind: "integer", types.BoolKind: "boolean",
	types.ListKind: "array", types.MapKind: "object", types.StructKind: "object",
}

// objectTypes tells CEL's type checker which fields the variables have.
type objectTypes struct {
	types.Provider
	fields map[string]map[string]*types.Type
	// advice suggests a correction for the first field that was not found.
	advice string
}

// declare returns the CEL type of a schema. An object's type is named after its path.
func (o *objectTypes) declare(path string, s *schema.Schema) *types.Type {
	s = s.Outline()
	switch {
	case s == nil:
		return types.DynType
	case s.Type == "string":
		return types.StringType
	case s.Type == "integer":
		return types.IntType
	case s.Type == "boolean":
		return types.BoolType
	case s.Type == "array":
		return types.NewListType(o.declare(path+"[]", s.Items))
	case s.Type == "object" && len(s.Properties) == 0:
		return types.NewMapType(types.StringType, o.declare(path+"[]", s.Values))
	case s.Type == "object":
		// The brackets keep CEL from taking a selection such as parameters.oidc for the name of a type.
		name := "<" + path + ">"
		o.fields[name] = map[string]*types.Type{}
		for field, property := range s.Properties {
			o.fields[name][field] = o.declare(path+"."+field, property)
		}
		return types.NewObjectType(name)
	}
	return types.DynType // a number is an int if it is whole, and otherwise a double
}

func (o *objectTypes) FindStructType(name string) (*types.Type, bool) {
	if o.fields[name] == nil {
		return o.Provider.FindStructType(name)
	}
	return types.NewTypeTypeWithParam(types.NewObjectType(name)), true
}

func (o *objectTypes) FindStructFieldType(name, field string) (*types.FieldType, bool) {
	fields := o.fields[name]
	if fields == nil {
		return o.Provider.FindStructFieldType(name, field)
	}
	if fields[field] == nil && o.advice == "" {
		o.advice = schema.Alternatives(field, slices.Sorted(maps.Keys(fields)))
	}
	return &types.FieldType{Type: fields[field]}, fields[field] != nil
}
