package shoot

import "fmt"

// ErrorCode says why a spec cannot be written to a Shoot.
type ErrorCode string

const (
	// InvalidSpec means that no Shoot can be made from the spec.
	InvalidSpec ErrorCode = "InvalidSpec"
	// Irreversible means that the Shoot has something that Gardener can neither change nor remove.
	Irreversible ErrorCode = "Irreversible"
	// NoRoomForZone means that the node range has no free subnet for another zone.
	NoRoomForZone ErrorCode = "NoRoomForZone"
	// ChangedByHand means that someone has changed the Shoot in a way that blocks the update.
	ChangedByHand ErrorCode = "ChangedByHand"
)

// RenderError means that a spec cannot be written to a Shoot. Retrying does not help.
type RenderError struct {
	Code    ErrorCode
	Message string
}

func (e *RenderError) Error() string { return e.Message }

func errorf(code ErrorCode, format string, args ...any) error {
	return &RenderError{Code: code, Message: fmt.Sprintf(format, args...)}
}

// irreversible is the error for a spec that lacks something which the Shoot has and cannot lose.
func irreversible(format string, args ...any) error {
	return errorf(Irreversible, "the cluster has %s, from an update that failed or a change by hand, "+
		"and that cannot be taken back; ask for it, or for the plan that brought it, again", fmt.Sprintf(format, args...))
}
