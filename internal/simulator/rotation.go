package simulator

import (
	"github.com/gardener/gardener/pkg/api/core/v1beta1/helper"
	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// A rotation here only takes the CA and the service account key through their phases. No key changes.

func asksForRotation(shoot *gardener.Shoot) bool {
	operation := shoot.Annotations[constants.GardenerOperation]
	return operation == constants.OperationRotateCredentialsStart || operation == constants.OperationRotateCredentialsComplete
}

// beginRotation consumes the annotation that asks for a rotation's next phase, if there is one.
func beginRotation(shoot *gardener.Shoot) {
	switch shoot.Annotations[constants.GardenerOperation] {
	case constants.OperationRotateCredentialsStart:
		setRotation(shoot, gardener.RotationPreparing)
	case constants.OperationRotateCredentialsComplete:
		setRotation(shoot, gardener.RotationCompleting)
	default:
		return
	}
	delete(shoot.Annotations, constants.GardenerOperation)
}

// finishRotation ends the phase that a reconciliation has carried out.
func finishRotation(shoot *gardener.Shoot) {
	switch helper.GetShootCARotationPhase(shoot.Status.Credentials) {
	case gardener.RotationPreparing:
		setRotation(shoot, gardener.RotationPrepared)
	case gardener.RotationCompleting:
		setRotation(shoot, gardener.RotationCompleted)
	}
}

func setRotation(shoot *gardener.Shoot, phase gardener.CredentialsRotationPhase) {
	started := new(metav1.Now())
	helper.MutateShootCARotation(shoot, func(ca *gardener.CARotation) {
		if phase != gardener.RotationPreparing {
			started = ca.LastInitiationTime
		}
		ca.Phase, ca.LastInitiationTime = phase, started
	})
	helper.MutateShootServiceAccountKeyRotation(shoot, func(key *gardener.ServiceAccountKeyRotation) {
		key.Phase, key.LastInitiationTime = phase, started
	})
}

func validateHibernation(shoot, old *gardener.Shoot) field.ErrorList {
	if helper.HibernationIsEnabled(old) || !helper.HibernationIsEnabled(shoot) {
		return nil
	}
	for _, phase := range []gardener.CredentialsRotationPhase{
		helper.GetShootETCDEncryptionKeyRotationPhase(shoot.Status.Credentials),
		helper.GetShootServiceAccountKeyRotationPhase(shoot.Status.Credentials),
	} {
		if phase == gardener.RotationPreparing || phase == gardener.RotationCompleting {
			return field.ErrorList{field.Forbidden(specPath.Child("hibernation", "enabled"), "a key's rotation is "+string(phase))}
		}
	}
	return nil
}
