package rollout

import (
	"github.com/trellis-broker/trellis/internal/model"
)

// Why a rollout leaves a runtime out, or skips it when its turn comes.
const (
	reasonNotInService      model.Reason = "NotInService"
	reasonShootNotFound     model.Reason = "ShootNotFound"
	reasonShootDeleting     model.Reason = "ShootDeleting"
	reasonPlanUnknown       model.Reason = "PlanUnknown"
	reasonVersionNotOffered model.Reason = "VersionNotOffered"
	reasonAlreadyUpgraded   model.Reason = "AlreadyUpgraded"
	reasonCancelled         model.Reason = "Cancelled"
)

// Why a target waits.
const (
	reasonOutsideWindow       model.Reason = "OutsideMaintenanceWindow"
	reasonGardenUnreachable   model.Reason = "GardenUnreachable"
	reasonOperationInProgress model.Reason = "OperationInProgress"
	reasonSuperseded          model.Reason = "Superseded"
)

// Why a target has failed, or a rollout has halted.
const (
	reasonUpgradeFailed  model.Reason = "UpgradeFailed"
	reasonCanaryFailed   model.Reason = "CanaryFailed"
	reasonBudgetExceeded model.Reason = "FailureBudgetExceeded"
)

// cause explains a decision, with a code for programs and a message for operators. The zero value is no cause.
type cause struct {
	reason  model.Reason
	message string
}

var (
	causeAlreadyUpgraded   = cause{reasonAlreadyUpgraded, "it has the version already"}
	causeCancelled         = cause{reasonCancelled, "the rollout was cancelled"}
	causeOutsideWindow     = cause{reasonOutsideWindow, "it waits for its maintenance window"}
	causeGardenUnreachable = cause{reasonGardenUnreachable, "it waits for the garden"}
	causeSuperseded        = cause{reasonSuperseded, "it has yielded to its customer's request"}
)
