// Package expression evaluates the CEL in a plan's patches. An expression yields a value in the parsed
// document, so a customer's text never becomes structure.
package expression

import (
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/ext"
	"github.com/google/cel-go/interpreter"
)

const (
	// maxSource is the most characters in one expression.
	maxSource = 4096
	// MaxCost bounds all the expressions of one request together, in CEL's units.
	MaxCost = 100_000
	// MaxOutput bounds the bytes of all their results together.
	MaxOutput = 32 << 10
)

var errTooCostly = fmt.Errorf("the expressions pass the cost limit of %d", MaxCost)

// environment has the functions, and no variables. Evaluation needs no types, so stored patches keep
// working after the parameters that they use have left the plan.
var environment = sync.OnceValues(func() (*cel.Env, error) {
	return cel.NewEnv(
		cel.ParserExpressionSizeLimit(maxSource),
		cel.CrossTypeNumericComparisons(true),
		cel.OptionalTypes(),
		ext.Strings(),
		ext.TwoVarComprehensions(),
		cidrSubnetFunction,
		cel.CustomTypeAdapter(sortingAdapter{}),
	)
})

// Expression is one compiled expression.
type Expression struct {
	source  string
	program cel.Program
}

// Compile returns an error for bad syntax. A Checker finds the other mistakes.
func Compile(source string) (*Expression, error) {
	env, err := environment()
	if err != nil {
		return nil, err
	}
	parsed, issues := env.Parse(source)
	if issues.Err() != nil {
		return nil, describe(source, issues)
	}
	program, err := env.Program(parsed, cel.CostTracking(sizeCost{}), cel.CostLimit(MaxCost))
	return &Expression{source: source, program: program}, err
}

func (e *Expression) String() string { return e.source }

// describe puts the first of CEL's errors on one line.
func describe(source string, issues *cel.Issues) error {
	first := issues.Errors()[0]
	message := strings.TrimSuffix(first.Message, " (in container '')")
	return fmt.Errorf("%s, at column %d of `%s`", message, first.Location.Column()+1, strings.Join(strings.Fields(source), " "))
}

// Scope is the variables of one request, and what its expressions have used of the limits.
type Scope struct {
	Variables map[string]any
	cost      uint64
	output    int
}

func (s *Scope) evaluate(e *Expression) (ref.Val, error) {
	result, details, err := e.program.Eval(s.Variables)
	if cost := details.ActualCost(); cost != nil {
		s.cost += *cost
	}
	if _, cancelled := errors.AsType[interpreter.EvalCancelledError](err); cancelled || s.cost > MaxCost {
		err = errTooCostly
	}
	if err != nil {
		return nil, fmt.Errorf("`%s` failed: %w", e, err)
	}
	return result, nil
}

// Holds evaluates a condition.
func (s *Scope) Holds(condition *Expression) (bool, error) {
	result, err := s.evaluate(condition)
	if err != nil {
		return false, err
	}
	holds, isBool := result.(types.Bool)
	if !isBool {
		return false, fmt.Errorf("`%s` gives a %s, not true or false", condition, result.Type().TypeName())
	}
	return bool(holds), nil
}
