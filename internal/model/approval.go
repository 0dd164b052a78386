package model

// WaitForApproval records that a step cannot delete the Shoot until someone else confirms that.
func (i *Instance) WaitForApproval(step, message string) {
	i.ReportError(NewLastError(ReasonApprovalRequired, step, message))
}

// AwaitsApproval reports whether the instance's deletion waits for that. The cluster is still in use meanwhile.
func (i *Instance) AwaitsApproval() bool {
	cause := i.Status.LastError
	return i.Status.Phase == PhaseDeprovisioning && cause != nil && cause.Reason == ReasonApprovalRequired
}
