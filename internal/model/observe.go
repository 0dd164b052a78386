package model

import "time"

// ShootObservation is what the garden said about a runtime's Shoot. The zero value means that there is none.
type ShootObservation struct {
	// UID is that of the Shoot which has the runtime's name and label.
	UID      string
	Deleting bool
	// Unlabelled means that the runtime's Shoot exists without the runtime's label. UID is then empty.
	Unlabelled bool
}

// Health is what Gardener reports on a cluster. The zero value means that it reports nothing new,
// as during a routine reconcile.
type Health struct {
	Status  ConditionStatus
	Reason  Reason
	Message string
}

// ObserveShoot sets ShootPresent and ShootDeleting from an answer of the garden. No answer is final:
// a Shoot that was reported gone is present again as soon as it is seen with its UID.
func (i *Instance) ObserveShoot(seen ShootObservation, now time.Time) {
	if i.Status.Phase == PhaseDeleted {
		return
	}
	requested := i.Status.Phase == PhaseDeprovisioning || i.DeletionRequested()
	switch {
	case seen.Unlabelled:
		i.setCondition(ConditionShootPresent, ConditionUnknown, ReasonShootUnlabelled, "", now)
	case seen.UID == "" && requested:
		i.setShootGone(ReasonShootDeleted, now)
	case seen.UID == "" && i.Status.Details.ShootUID == "":
		// It never had one.
	case seen.UID == "":
		i.setShootGone(ReasonShootNotFound, now)
	case i.Status.Provisioned && i.ShootGone() && seen.UID != i.Status.Details.ShootUID && !requested:
		// This may be an empty cluster in the place of the customer's, so an operator must accept it.
		i.setShootGone(ReasonShootReplaced, now)
	default:
		i.Status.Details.ShootUID = seen.UID
		i.setCondition(ConditionShootPresent, ConditionTrue, ReasonShootFound, "", now)
		i.setShootDeleting(seen.Deleting, requested, now)
	}
	i.Refresh(now)
}

// ShootReplaced reports whether another Shoot has taken the place of the runtime's own.
func (i *Instance) ShootReplaced() bool {
	return i.Condition(ConditionShootPresent).Reason == ReasonShootReplaced
}

// AcceptShoot makes the Shoot with this UID the runtime's own, in place of the one that it replaced.
func (i *Instance) AcceptShoot(uid string, now time.Time) {
	i.Status.Details.ShootUID = uid
	i.ObserveShoot(ShootObservation{UID: uid}, now)
}

func (i *Instance) setShootGone(reason Reason, now time.Time) {
	i.setCondition(ConditionShootPresent, ConditionFalse, reason, "", now)
	i.setCondition(ConditionShootDeleting, ConditionFalse, ReasonNotDeleting, "", now)
	i.setCondition(ConditionHealthy, ConditionUnknown, ReasonNotObserved, "", now)
}

func (i *Instance) setShootDeleting(deleting, requested bool, now time.Time) {
	switch {
	case deleting && requested:
		i.setCondition(ConditionShootDeleting, ConditionTrue, ReasonDeletionRequested, "", now)
	case deleting:
		i.setCondition(ConditionShootDeleting, ConditionTrue, ReasonShootDeleting, "", now)
	default:
		i.setCondition(ConditionShootDeleting, ConditionFalse, ReasonNotDeleting, "", now)
	}
}

// IntendShootDeletion records that the broker is about to delete the Shoot. Until the next
// observation, nobody knows whether the call has arrived, and the cluster counts as lost.
func (i *Instance) IntendShootDeletion(now time.Time) {
	if i.Status.Phase != PhaseDeleted && i.Condition(ConditionShootDeleting).Status == ConditionFalse {
		i.setCondition(ConditionShootDeleting, ConditionUnknown, ReasonDeletionRequested, "", now)
	}
}

// ObserveHealth sets Healthy from Gardener's report on a Shoot that is present.
func (i *Instance) ObserveHealth(health Health, now time.Time) {
	if health.Status != "" && i.Condition(ConditionShootPresent).Status == ConditionTrue {
		i.setCondition(ConditionHealthy, health.Status, health.Reason, health.Message, now)
	}
}

// ObserveVersion records the Kubernetes version that the Shoot has.
func (i *Instance) ObserveVersion(version string) { i.Status.Details.KubernetesVersion = version }

// Contradicts reports whether an observation differs from what the status says about the Shoot.
func (i *Instance) Contradicts(seen ShootObservation) bool {
	after := *i
	after.ObserveShoot(seen, i.CreatedAt)
	return after.Status.Details.ShootUID != i.Status.Details.ShootUID ||
		after.Condition(ConditionShootPresent) != i.Condition(ConditionShootPresent) ||
		after.Condition(ConditionShootDeleting) != i.Condition(ConditionShootDeleting)
}

// HealthDiffers reports whether ObserveHealth would change the status.
func (i *Instance) HealthDiffers(health Health) bool {
	after := *i
	after.ObserveHealth(health, i.CreatedAt)
	return after.Condition(ConditionHealthy) != i.Condition(ConditionHealthy)
}
