package model

import "time"

var start = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

// What the garden can say about the Shoot of a runtime from provisioned.
var (
	present    = ShootObservation{UID: "original"}
	deleting   = ShootObservation{UID: "original", Deleting: true}
	absent     = ShootObservation{}
	unlabelled = ShootObservation{Unlabelled: true}
	replaced   = ShootObservation{UID: "another"}
)

func minute(n int) time.Time { return start.Add(time.Duration(n) * time.Minute) }

// begin starts a platform's operation, with one step that is running.
func begin(i *Instance, kind Kind) *Operation {
	op := &Operation{Kind: kind, Caller: Caller{Origin: Platform}, Desired: i.Config, Steps: []StepRecord{{Name: "Some_Step"}}}
	i.Begin(op, start)
	return op
}

// provisioning returns an instance whose Shoot has been created.
func provisioning() (*Instance, *Operation) {
	i := NewInstance("id", start)
	op := begin(i, Provision)
	i.ObserveShoot(present, start)
	return i, op
}

func provisioned() *Instance {
	i, op := provisioning()
	i.KubeconfigWritten("checksum", start, minute(60), minute(100))
	i.Succeed(op, start)
	return i
}

// summary returns a condition's status and reason.
func summary(i *Instance, conditionType ConditionType, now time.Time) string {
	conditions := i.Conditions(now)
	condition := conditions[indexOfCondition(conditions, conditionType)]
	return string(condition.Status) + " " + string(condition.Reason)
}
