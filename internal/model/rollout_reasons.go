package model

// Why a rollout leaves a runtime out, skips it or makes it wait. A rollout also uses the reasons of steps
// and conditions, and a failed target has the reason of its operation.
var (
	ReasonNotInService = declare("NotInService", "",
		"a rollout leaves out a runtime that is not built yet, has failed or is being deleted")
	ReasonVersionNotOffered = declare("VersionNotOffered", "",
		"a rollout leaves out a runtime whose plan does not offer the version")
	ReasonAlreadyUpgraded = declare("AlreadyUpgraded", "",
		"a rollout leaves out a runtime that has the version, or its plan, already")
	ReasonPlanNotApplicable = declare("PlanNotApplicable", "",
		"a rollout leaves out a runtime whose parameters do not fit its changed plan")
	ReasonPlanChanged = declare("PlanChanged", "",
		"a rollout waits, because the catalog's plan is not the one that the rollout was created for")
	ReasonRolloutCancelled = declare("RolloutCancelled", "",
		"the rollout was cancelled before it had upgraded the runtime")
	ReasonOutsideWindow = declare("OutsideMaintenanceWindow", "",
		"a rollout waits for the runtime's maintenance window")
	ReasonOperationInProgress = declare("OperationInProgress", "",
		"a rollout waits for another operation on the runtime to end")
)

// Why a rollout has halted.
var (
	ReasonCanaryFailed = declare("CanaryFailed", OwnerOperator,
		"a rollout has halted, because the upgrade of a canary failed")
	ReasonFailureBudgetExceeded = declare("FailureBudgetExceeded", OwnerOperator,
		"a rollout has halted, because more upgrades failed than its budget allows")
)

// StoredReason is the reason code of a rollout or a target, with a copy of the message that it was stored for.
// A replica of the previous release rewrites the message and leaves the code. The copy reveals that.
type StoredReason struct {
	Code    Reason `gorm:"column:reason_code"`
	Message string `gorm:"column:reason_code_message"`
}

// codeFor returns the code if it belongs to message, and "" otherwise.
func (s StoredReason) codeFor(message string) Reason {
	if s.Message != message {
		return ""
	}
	return s.Code
}

// SetReason sets why the rollout is in its state. The code is empty if the message is an operator's own.
func (r *Rollout) SetReason(code Reason, message string) {
	r.Reason = message
	r.StoredReason = StoredReason{code, message}
}

// ReasonCode says why the rollout has halted. It is empty in other states, and if an earlier release halted it.
func (r *Rollout) ReasonCode() Reason { return r.StoredReason.codeFor(r.Reason) }

// SetReason sets why the target failed, was skipped or is waiting.
func (t *Target) SetReason(code Reason, message string) {
	t.Detail = message
	t.StoredReason = StoredReason{code, message}
}

// ReasonCode is the code for Detail. It is empty if there is nothing to explain, or an earlier release wrote Detail.
func (t *Target) ReasonCode() Reason { return t.StoredReason.codeFor(t.Detail) }
