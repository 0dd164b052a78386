package catalog

import (
	"encoding/json"
	"slices"
	"strings"

	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/trellis-broker/trellis/internal/expression"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/overlay"
	"github.com/trellis-broker/trellis/internal/schema"
	"github.com/trellis-broker/trellis/internal/shoot"
)

// The limits on a plan's patches, and on what they come to for one request.
const (
	maxPatches     = 100
	maxPatchBytes  = 32 << 10
	maxPatchValues = 1000
)

// ShootPatch is one entry of a plan's shoot list. It has either Patch or EachWorker.
type ShootPatch struct {
	If         string          `json:"if,omitempty"`
	Patch      json.RawMessage `json:"patch,omitempty"`
	EachWorker json.RawMessage `json:"eachWorker,omitempty"`
}

// compiledPatch is a ShootPatch that is ready to be evaluated.
type compiledPatch struct {
	// condition is nil if the patch always applies.
	condition  *expression.Expression
	template   *expression.Template
	eachWorker bool
	// constant is the result of a template that has no expression, and constantValues is how many values it sets.
	constant       json.RawMessage
	constantValues int
}

func compilePatches(patches []ShootPatch, atList reporter) []compiledPatch {
	if len(patches) > maxPatches {
		atList.add(schema.Invalid, "has %d entries; the limit is %d", len(patches), maxPatches)
		return nil
	}
	compiled := make([]compiledPatch, len(patches))
	for i, patch := range patches {
		compiled[i] = patch.compile(atList.index(i))
	}
	return compiled
}

func (p ShootPatch) compile(at reporter) (compiled compiledPatch) {
	compiled.eachWorker = p.EachWorker != nil
	var err error
	if strings.HasPrefix(strings.TrimSpace(p.If), "${") {
		at.key("if").add(schema.Invalid, "is an expression already; leave out the ${ and }")
	} else if p.If != "" {
		compiled.condition, err = expression.Compile(p.If)
	}
	if err != nil {
		at.key("if").add(schema.Invalid, "%v", err)
	}
	if (p.Patch != nil) == compiled.eachWorker {
		at.add(schema.Invalid, "needs exactly one of patch and eachWorker")
		return compiled
	}
	var document overlay.Object
	if utiljson.Unmarshal(firstValue(p.Patch, p.EachWorker), &document) != nil || len(document) == 0 {
		at.key(compiled.key()).add(schema.Invalid, "must be an object with at least one key")
		return compiled
	}
	var problems schema.Problems
	compiled.template, problems = expression.ParseTemplate(document)
	at.key(compiled.key()).addAll(problems)
	if compiled.template.Constant {
		document, _ = compiled.template.Evaluate(nil) // there is nothing to evaluate
		compiled.constant, compiled.constantValues = encode(document), len(overlay.LeavesOf(document))
	}
	return compiled
}

func (c compiledPatch) key() string {
	if c.eachWorker {
		return "eachWorker"
	}
	return "patch"
}

func (c compiledPatch) checkFields(document overlay.Object) schema.Problems {
	if c.eachWorker {
		return shoot.CheckWorkerPatch(document)
	}
	return shoot.CheckPatch(document)
}

// validatePatches checks the patches' types against the plan's parameters, and their fields against a Shoot.
func (p *ResolvedPlan) validatePatches(atList reporter) {
	checkers := map[bool]*expression.Checker{}
	for i, patch := range p.Revision.patches {
		at := atList.index(i)
		if checkers[patch.eachWorker] == nil {
			var err error
			checkers[patch.eachWorker], err = expression.NewChecker(p.variablesSchema(patch.eachWorker))
			if err != nil {
				at.add(schema.Invalid, "%v", err)
				return
			}
		}
		patch.validate(at, checkers[patch.eachWorker])
	}
}

func (c compiledPatch) validate(at reporter, checker *expression.Checker) {
	if c.condition != nil {
		result, err := checker.TypeOf(c.condition)
		if err != nil {
			at.key("if").add(schema.Invalid, "%v", err)
		} else if result != "" && result != "boolean" {
			at.key("if").add(schema.Invalid, "must be true or false, not %s", schema.TypeName(result))
		}
	}
	document, problems := c.template.Replace(func(text *expression.Text) (any, error) {
		result, err := checker.TypeOfText(text)
		return shoot.Placeholder{Source: text.String(), Type: result}, err
	})
	at.key(c.key()).addAll(append(problems, c.checkFields(document)...))
}

// evaluation is the patches of one request, as far as they have been evaluated.
type evaluation struct {
	scope   expression.Scope
	patches []model.Patch
	// bytes and values measure the patches, and count one for several pools once for each.
	bytes, values int
	problems      schema.Problems
}

// evaluate returns the revision's patches for one request, or the problem of the first that fails.
func (rev *Revision) evaluate(in patchInput) ([]model.Patch, schema.Problems) {
	if len(rev.patches) == 0 {
		return nil, nil
	}
	variables, pools := in.variables(rev.names)
	e := &evaluation{scope: expression.Scope{Variables: variables}}
	for i, patch := range rev.patches {
		at := reporter{&e.problems, fieldPath{"shoot"}.index(i)}
		if !patch.eachWorker {
			e.add(patch, at, nil, len(e.patches))
		}
		first := len(e.patches)
		for _, pool := range pools {
			if patch.eachWorker && len(e.problems) == 0 {
				variables["pool"] = pool
				e.add(patch, at, []string{pool["name"].(string)}, first)
			}
		}
		if e.bytes > maxPatchBytes || e.values > maxPatchValues {
			at.add(schema.Invalid, "brings the patches past the limit of %d KiB or %d values", maxPatchBytes>>10, maxPatchValues)
		}
		if len(e.problems) > 0 {
			return nil, e.problems
		}
	}
	return e.patches, nil
}

// add evaluates one patch for the whole Shoot or for one pool. A pool shares an equal patch from index first on.
func (e *evaluation) add(patch compiledPatch, at reporter, pool []string, first int) {
	if patch.condition != nil {
		holds, err := e.scope.Holds(patch.condition)
		if err != nil {
			at.key("if").add(schema.Invalid, "%v", err)
		}
		if !holds {
			return
		}
	}
	result, values := patch.constant, patch.constantValues
	if result == nil {
		document, problems := patch.template.Evaluate(&e.scope)
		if len(problems) == 0 {
			problems = patch.checkFields(document)
		}
		at.key(patch.key()).addAll(problems)
		result, values = encode(document), len(overlay.LeavesOf(document))
	}
	e.values += values
	equal := func(other model.Patch) bool { return string(other.Patch) == string(result) }
	if i := slices.IndexFunc(e.patches[first:], equal); i >= 0 {
		e.patches[first+i].Pools = append(e.patches[first+i].Pools, pool...)
	} else if string(result) != "{}" {
		e.bytes += len(result)
		e.patches = append(e.patches, model.Patch{Pools: pool, Patch: result})
	}
}
