package rollout

import (
	"github.com/trellis-broker/trellis/internal/model"
)

// cause explains a decision, with a code for programs and a message for operators. The zero value is no cause.
type cause struct {
	reason  model.Reason
	message string
}

var (
	causeAlreadyUpgraded = cause{model.ReasonAlreadyUpgraded, "it is up to date already"}
	causePlanChanged     = cause{model.ReasonPlanChanged,
		"its plan has changed since the rollout was created; cancel the rollout, and create another"}
	causeCancelled         = cause{model.ReasonRolloutCancelled, "the rollout was cancelled"}
	causeOutsideWindow     = cause{model.ReasonOutsideWindow, "it waits for its maintenance window"}
	causeGardenUnreachable = cause{model.ReasonGardenUnreachable, "it waits for the garden"}
	causeSuperseded        = cause{model.ReasonSuperseded, "it has yielded to its customer's request"}
)
