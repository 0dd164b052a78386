package shoot

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/trellis-broker/trellis/internal/overlay"
	"github.com/trellis-broker/trellis/internal/schema"
)

// Placeholder stands in a patch for the value of an expression that has not been evaluated.
type Placeholder struct {
	// Source is the expression, and Type its type in JSON Schema's words, or "" if that is not known.
	Source, Type string
}

// CheckPatch reports what a patch has that a Shoot does not, and what it sets that Trellis owns.
func CheckPatch(patch overlay.Object) (problems schema.Problems) {
	patchCheck{&problems}.value(reflect.TypeFor[gardener.Shoot](), nil, patch)
	if len(problems) > 0 {
		return problems
	}
	for _, leaf := range overlay.LeavesOf(patch) {
		if owner := ownerOf(leaf); owner != "" {
			problems.Add(schema.Forbidden, fieldsOf(leaf.Path), "cannot be patched; it is set by %s", owner)
		}
	}
	return problems
}

// CheckWorkerPatch is CheckPatch for a patch of one worker pool.
func CheckWorkerPatch(patch overlay.Object) (problems schema.Problems) {
	patchCheck{&problems}.value(reflect.TypeFor[gardener.Worker](), nil, patch)
	if _, renames := patch["name"]; renames {
		problems.Add(schema.Forbidden, []string{"name"}, "cannot be patched; to patch one pool, test pool.name in `if`")
	}
	for _, version := range []overlay.Path{pathOf("machine.image.version"), pathOf("kubernetes.version")} {
		if version.Get(patch) != nil {
			problems.Add(schema.Forbidden, fieldsOf(version), "cannot be patched; it is set by parameters, rollouts and Gardener")
		}
	}
	return problems
}

// fieldsOf returns a path up to its first list.
func fieldsOf(path overlay.Path) (fields []string) {
	for _, step := range path {
		if step.Key != "" {
			break
		}
		fields = append(fields, step.Field)
	}
	return fields
}

type patchCheck struct{ problems *schema.Problems }

// value checks a part of a patch against the Go type that it will be decoded into.
func (c patchCheck) value(t reflect.Type, path []string, value any) {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	path = slices.Clip(path)
	isConfig := t == reflect.TypeFor[runtime.RawExtension]()
	if !isConfig && reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()) {
		c.custom(t, path, value)
		return
	}
	if got, wanted := typeOfValue(value), typeOfField(t); got != "" && got != wanted && (got != "integer" || wanted != "number") {
		c.problems.Add(schema.Invalid, path, "%s", mismatch(value, wanted, got))
		return
	}
	switch value := value.(type) {
	case overlay.Object:
		if !isConfig {
			c.object(t, path, value)
		}
	case []any:
		for i, entry := range value {
			if entry == nil {
				c.problems.Add(schema.Invalid, append(path, strconv.Itoa(i)), "is null, which cannot remove an entry of a list")
			}
			c.value(t.Elem(), append(path, strconv.Itoa(i)), entry)
		}
	case int64:
		if t.Kind() == reflect.Int32 && t.OverflowInt(value) {
			c.problems.Add(schema.Invalid, path, "is too large")
		}
	}
}

// custom checks a value whose type reads its own JSON, such as a quantity or a duration.
func (c patchCheck) custom(t reflect.Type, path []string, value any) {
	if _, unknown := value.(Placeholder); unknown || value == nil {
		return
	}
	if err := json.Unmarshal(raw(value).Raw, reflect.New(t).Interface()); err != nil {
		c.problems.Add(schema.Invalid, path, "is not a valid %s: %v", t.Name(), err)
	}
}

func (c patchCheck) object(t reflect.Type, path []string, object overlay.Object) {
	for _, key := range slices.Sorted(maps.Keys(object)) {
		if t.Kind() == reflect.Map {
			c.metadata(path, key, object[key])
			c.value(t.Elem(), append(path, key), object[key])
			continue
		}
		fields := jsonFields(t)
		if fields[key] == nil {
			c.problems.Add(schema.UnknownKey, append(path, key), "is not a field of a %s%s",
				t.Name(), schema.Alternatives(key, slices.Sorted(maps.Keys(fields))))
			continue
		}
		c.value(fields[key], append(path, key), object[key])
	}
}

// metadata applies Kubernetes' rules to a label or an annotation, whose text may be a customer's.
func (c patchCheck) metadata(path []string, key string, value any) {
	var errs []string
	switch path[len(path)-1] {
	case "labels":
		text, _ := value.(string)
		errs = append(validation.IsQualifiedName(key), validation.IsValidLabelValue(text)...)
	case "annotations":
		errs = validation.IsQualifiedName(strings.ToLower(key))
	}
	if len(errs) > 0 {
		cause, _, _ := strings.Cut(errs[0], " (e.g.") // the rest is examples and a regular expression
		c.problems.Add(schema.Invalid, append(path, key), "is not valid in Kubernetes: %s", cause)
	}
}

var fieldsByType sync.Map

// jsonFields returns the types of a struct's fields by their JSON names.
func jsonFields(t reflect.Type) map[string]reflect.Type {
	if known, found := fieldsByType.Load(t); found {
		return known.(map[string]reflect.Type)
	}
	fields := map[string]reflect.Type{}
	for field := range t.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" && field.Anonymous {
			maps.Copy(fields, jsonFields(field.Type))
		} else if name != "" && name != "-" {
			fields[name] = field.Type
		}
	}
	fieldsByType.Store(t, fields)
	return fields
}

func typeOfField(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Struct, reflect.Map:
		return "object"
	case reflect.Slice:
		return "array"
	case reflect.Bool:
		return "boolean"
	case reflect.Int32, reflect.Int64, reflect.Int:
		return "integer"
	case reflect.Float32, reflect.Float64:
		return "number"
	}
	return "string"
}

// typeOfValue returns "" for a value that fits anywhere.
func typeOfValue(value any) string {
	if placeholder, is := value.(Placeholder); is {
		return placeholder.Type
	}
	if value == nil {
		return ""
	}
	return typeOfField(reflect.TypeOf(value))
}

func mismatch(value any, wanted, got string) string {
	text := "must be " + schema.TypeName(wanted) + ", not " + schema.TypeName(got)
	_, isExpression := value.(Placeholder)
	switch {
	case wanted != "string" || got == "object" || got == "array":
		return text
	case isExpression:
		return text + "; convert it with string(…)"
	}
	return text + "; put it in quotes"
}
