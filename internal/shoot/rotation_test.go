package shoot_test

import (
	"testing"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/shoot"
)

func rotatingSigningKey(phase gardener.CredentialsRotationPhase, started int64) *gardener.Shoot {
	return &gardener.Shoot{Status: gardener.ShootStatus{Credentials: &gardener.ShootCredentials{Rotation: &gardener.ShootCredentialsRotation{
		ServiceAccountKey: &gardener.ServiceAccountKeyRotation{Phase: phase, LastInitiationTime: new(metav1.Unix(started, 0))},
	}}}}
}

func TestWhatEachPhaseOfARotationMeansForBindingsAndHibernation(t *testing.T) {
	asleep := &gardener.Shoot{Spec: gardener.ShootSpec{Hibernation: &gardener.Hibernation{Enabled: new(true)}}}
	for phase, want := range map[gardener.CredentialsRotationPhase]struct{ endsOld, survives, hibernates bool }{
		gardener.RotationPreparing:                      {},
		gardener.RotationPreparingWithoutWorkersRollout: {},
		gardener.RotationWaitingForWorkersRollout:       {survives: true, hibernates: true},
		gardener.RotationPrepared:                       {survives: true, hibernates: true},
		gardener.RotationCompleting:                     {endsOld: true, survives: true},
		gardener.RotationCompleted:                      {endsOld: true, survives: true, hibernates: true},
	} {
		live := rotatingSigningKey(phase, 100)
		old, issued := model.Binding{Grant: model.Grant{Keys: &model.KeyEpoch{}}}, model.Binding{Grant: model.Grant{Keys: new(shoot.IssuingKeys(live))}}
		assert.Equal(t, want.endsOld, old.ReliesOnKeysBefore(shoot.OldestValidKeys(live)), phase)
		assert.Equal(t, !want.survives, issued.ReliesOnKeysBefore(shoot.OldestValidKeys(rotatingSigningKey(gardener.RotationCompleted, 100))), phase)
		assert.True(t, issued.ReliesOnKeysBefore(shoot.OldestValidKeys(rotatingSigningKey(gardener.RotationCompleted, 200))), phase)
		assert.Equal(t, want.hibernates, shoot.HibernationObstacle(live, asleep) == "", phase)
		assert.Empty(t, shoot.HibernationObstacle(live, live), "other changes do not wait")
	}
}

func TestABindingOfAnEarlierReleaseEndsOnlyIfItIsOlderThanTheRotation(t *testing.T) {
	oldestValid := shoot.OldestValidKeys(rotatingSigningKey(gardener.RotationCompleted, 100))
	assert.True(t, (&model.Binding{CreatedAt: metav1.Unix(99, 0).Time}).ReliesOnKeysBefore(oldestValid))
	assert.False(t, (&model.Binding{CreatedAt: metav1.Unix(101, 0).Time}).ReliesOnKeysBefore(oldestValid))
}

func TestARollsProgressIsReadFromGardenersErrors(t *testing.T) {
	for text, want := range map[string]model.Progress{
		"(299/300 desired machine(s) available, 41/300 machine(s) updated, 1 machine(s) pending": {Done: 41},
		"Waiting for 7 machine(s)...": {Left: 7},
		"hibernated (3 still awake)":  {Left: 3},
		"the quota of 12 is used up":  {},
	} {
		live := &gardener.Shoot{Status: gardener.ShootStatus{
			LastOperation: &gardener.LastOperation{}, LastErrors: []gardener.LastError{{Description: text}},
		}}
		assert.Equal(t, want, shoot.Progress(live, 0), text)
		live.Spec.Kubernetes.Version = "1.35.2"
		assert.Equal(t, model.Progress{Stage: 35}, shoot.Progress(live, 1), "the status is about an earlier write")
	}
}
