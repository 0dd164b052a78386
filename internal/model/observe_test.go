package model

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheStatusFollowsObservationsBothWays(t *testing.T) {
	for name, c := range map[string]struct {
		seen              []ShootObservation
		phase             Phase
		present, deleting string
		troubled          bool
	}{
		"present":                     {[]ShootObservation{present}, PhaseReady, "True ShootFound", "False NotDeleting", false},
		"gone":                        {[]ShootObservation{absent}, PhaseFailed, "False ShootNotFound", "False NotDeleting", true},
		"gone and back":               {[]ShootObservation{absent, present}, PhaseReady, "True ShootFound", "False NotDeleting", false},
		"being deleted":               {[]ShootObservation{deleting}, PhaseFailed, "True ShootFound", "True ShootDeleting", true},
		"deleted":                     {[]ShootObservation{deleting, absent}, PhaseFailed, "False ShootNotFound", "False NotDeleting", true},
		"restored from a backup":      {[]ShootObservation{deleting, absent, present}, PhaseReady, "True ShootFound", "False NotDeleting", false},
		"unlabelled":                  {[]ShootObservation{unlabelled}, PhaseReady, "Unknown ShootUnlabelled", "False NotDeleting", true},
		"labelled again":              {[]ShootObservation{unlabelled, present}, PhaseReady, "True ShootFound", "False NotDeleting", false},
		"gone, and another made":      {[]ShootObservation{absent, replaced, replaced}, PhaseFailed, "False ShootReplaced", "False NotDeleting", true},
		"replaced, and then restored": {[]ShootObservation{absent, replaced, present}, PhaseReady, "True ShootFound", "False NotDeleting", false},
		"a new UID, and never gone":   {[]ShootObservation{replaced}, PhaseReady, "True ShootFound", "False NotDeleting", false},
	} {
		t.Run(name, func(t *testing.T) {
			i := provisioned()
			for _, seen := range c.seen {
				i.ObserveShoot(seen, start)
			}
			assert.Equal(t, c.phase, i.Status.Phase)
			assert.Equal(t, c.phase == PhaseReady, i.Usable())
			assert.Equal(t, c.present, summary(i, ConditionShootPresent, start))
			assert.Equal(t, c.deleting, summary(i, ConditionShootDeleting, start))
			assert.Equal(t, c.troubled, i.Listing.Trouble != "")
		})
	}
}

func TestWhatACancelledDeletionLeaves(t *testing.T) {
	for name, c := range map[string]struct {
		intended bool
		seen     []ShootObservation
		want     Phase
	}{
		"no delete call was made":            {false, []ShootObservation{present}, PhaseReady},
		"the call's outcome is unknown":      {true, nil, PhaseFailed},
		"the call turns out not to have hit": {true, []ShootObservation{present}, PhaseReady},
		"the call has hit":                   {true, []ShootObservation{deleting}, PhaseFailed},
		"the Shoot is gone":                  {true, []ShootObservation{deleting, absent}, PhaseFailed},
	} {
		t.Run(name, func(t *testing.T) {
			i := provisioned()
			op := begin(i, Deprovision)
			if c.intended {
				i.IntendShootDeletion(start)
			}
			i.Cancel(op, "cancelled", start)
			for _, seen := range c.seen {
				i.ObserveShoot(seen, start)
			}
			assert.Equal(t, c.want, i.Status.Phase)
			assert.Equal(t, c.want == PhaseFailed, i.DeletionRequested())
			assert.Equal(t, "cancelled", i.Trouble(), "the broker's own deletion is not someone else's")
		})
	}
}

// A step's changes are replayed on the stored instance, whose operation may have been cancelled meanwhile.
func TestACancelDuringTheDeleteCallKeepsTheIntent(t *testing.T) {
	i := provisioned()
	op := begin(i, Deprovision)
	i.IntendShootDeletion(start)
	i.Cancel(op, "cancelled", start)

	i.ObserveShoot(present, start)
	i.IntendShootDeletion(start)
	i.ObserveShoot(deleting, start)
	assert.Equal(t, "True DeletionRequested", summary(i, ConditionShootDeleting, start))
}

func TestAReplacedShootCanBeAcceptedOrDeleted(t *testing.T) {
	i := provisioned()
	i.ObserveShoot(absent, start)
	i.ObserveShoot(replaced, start)

	accepted := *i
	accepted.AcceptShoot(replaced.UID, start)
	assert.Equal(t, PhaseReady, accepted.Status.Phase)
	assert.False(t, accepted.Contradicts(replaced))

	begin(i, Deprovision)
	i.ObserveShoot(ShootObservation{UID: replaced.UID, Deleting: true}, start)
	assert.Equal(t, "True DeletionRequested", summary(i, ConditionShootDeleting, start))
}

func TestAShootThatIsLostBeforeItsHandoverCanBeCreatedAgain(t *testing.T) {
	i, op := provisioning()
	i.ObserveShoot(absent, start)
	i.Fail(op, ReasonShootNotFound, "gone", start)
	assert.False(t, i.ClusterLost())

	op = begin(i, Provision)
	i.ObserveShoot(replaced, start)
	i.Succeed(op, start)
	assert.Equal(t, PhaseReady, i.Status.Phase)
	assert.Equal(t, replaced.UID, i.Status.Details.ShootUID)
}

func TestSinceMovesOnlyWithTheStatus(t *testing.T) {
	i := provisioned()
	i.ObserveHealth(Health{ConditionFalse, ReasonGardenerRetrying, "one"}, minute(1))
	i.ObserveHealth(Health{ConditionFalse, ReasonGardenerFailed, "two"}, minute(2))
	i.ObserveHealth(Health{}, minute(3))
	assert.Equal(t, Condition{ConditionHealthy, ConditionFalse, ReasonGardenerFailed, "two", minute(1)}, i.Condition(ConditionHealthy))

	i.ObserveHealth(Health{Status: ConditionTrue, Reason: ReasonHealthy}, minute(4))
	assert.Equal(t, minute(4), i.Condition(ConditionHealthy).Since)

	i.Refresh(minute(500))
	assert.Equal(t, minute(100), i.Condition(ConditionKubeconfigCurrent).Since, "it is when the kubeconfig expired")
}
