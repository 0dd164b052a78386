package catalog

import (
	"fmt"
	"slices"

	"github.com/trellis-broker/trellis/internal/schema"
)

// ErrorCode says why a request's plan or parameters were rejected.
type ErrorCode string

const (
	// InvalidParameters means that the parameters break the plan's schema or rules.
	InvalidParameters ErrorCode = "InvalidParameters"
	// PlanNotAvailable means that the plan is retired, or not listed in the platform's region.
	PlanNotAvailable ErrorCode = "PlanNotAvailable"
	// PlanChangeNotAllowed means that the instance cannot move from its plan to the requested one.
	PlanChangeNotAllowed ErrorCode = "PlanChangeNotAllowed"
	// ChangeNotPossible means that the parameters are valid, but this cluster cannot be changed to them.
	ChangeNotPossible ErrorCode = "ChangeNotPossible"
)

// ParameterError rejects a request's plan or parameters. Its message is meant for the customer.
type ParameterError struct {
	Code    ErrorCode
	Message string
	// Problems has an entry for each rejected value. It is empty if the request is rejected as a whole.
	Problems schema.Problems
}

func (e *ParameterError) Error() string { return e.Message }

// Impossible reports whether the request is well-formed but cannot be applied to this instance.
// OSB answers that with 422, and any other ParameterError with 400.
func (e *ParameterError) Impossible() bool {
	return e.Code == PlanChangeNotAllowed || e.Code == ChangeNotPossible
}

// errorFor returns a *ParameterError that lists the problems, invalid values first, or nil if there are none.
func errorFor(problems schema.Problems) error {
	if len(problems) == 0 {
		return nil
	}
	problems = problems[:min(len(problems), schema.MaxProblems)]
	var invalid, impossible schema.Problems
	for _, problem := range problems {
		if problem.Code == schema.CannotChange {
			impossible = append(impossible, problem)
		} else {
			invalid = append(invalid, problem)
		}
	}
	err := &ParameterError{Code: InvalidParameters, Problems: slices.Concat(invalid, impossible)}
	switch {
	case len(invalid) == 0:
		err.Code = ChangeNotPossible
		err.Message = "this change is not possible: " + err.Problems.String()
	case problems[0].Code == schema.PatchFailed:
		err.Message = err.Problems.String()
	case len(problems) == 1:
		err.Message = "invalid parameter " + err.Problems.String()
	case problems.Full():
		err.Message = fmt.Sprintf("the parameters have %d problems or more:\n%s", len(problems), err.Problems)
	default:
		err.Message = fmt.Sprintf("the parameters have %d problems:\n%s", len(problems), err.Problems)
	}
	return err
}
