package seed

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/gardener/gardener/pkg/api/core/v1beta1/helper"
	errorutils "github.com/gardener/gardener/pkg/utils/errors"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/trellis-broker/trellis/localgarden/internal/actuator"
)

const (
	// waitInterval is far below Gardener's five seconds, since a poll only reads the cache.
	waitInterval = 25 * time.Millisecond
	refusalCheck = 100 * time.Millisecond
)

// ErrTimedOut marks a wait that ended with neither a result nor an error from the actuator.
var ErrTimedOut = errors.New("timed out")

// await runs one of Gardener's waits for resources of a kind. Gardener's waits ignore any error for at least
// 30 seconds; await returns as soon as there is one that is not retryable.
func (p *Place) await(ctx context.Context, kind string, componentWait func(context.Context) error) error {
	waiting, end := context.WithCancelCause(ctx)
	defer end(nil)
	go wait.UntilWithContext(waiting, func(ctx context.Context) {
		// Ignore the error: if the cache cannot be read, componentWait fails too.
		objects, _ := p.resources(ctx, p.namespace)
		for _, object := range objects {
			if refusal := actuator.Refusal(object); refusal != nil && kindOf(object) == kind {
				end(helper.NewErrorWithCodes(fmt.Errorf("%s %s failed: %s", kind, object.GetName(), refusal.Description), refusal.Codes...))
			}
		}
	}, refusalCheck)

	err := componentWait(waiting)
	if err != nil && waiting.Err() != nil {
		return context.Cause(waiting)
	}
	return markTimeout(err)
}

// markTimeout wraps ErrTimedOut around an error unless an actuator reported it. Gardener gives reported errors
// a list of codes, even if it is empty.
func markTimeout(err error) error {
	if _, reported := errors.AsType[helper.Coder](err); err == nil || reported {
		return flatten(err)
	}
	return fmt.Errorf("%w: %w", ErrTimedOut, flatten(err))
}

// flatten puts the errors of parallel work on one line, and keeps their codes.
func flatten(err error) error {
	if err == nil {
		return nil
	}
	var parts []string
	for _, part := range errorutils.Errors(err) {
		parts = append(parts, part.Error())
	}
	return helper.NewErrorWithCodes(errors.New(strings.Join(parts, "; ")), helper.ExtractErrorCodes(err)...)
}
