package gardenlet

import (
	"context"
	"slices"
	"strings"

	"github.com/gardener/gardener/pkg/api/core/v1beta1/helper"
	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	"github.com/gardener/gardener/pkg/utils/version"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// credentials is a set of the things that can be rotated.
type credentials int

const (
	authorities credentials = 1 << iota
	serviceAccountKey
	etcdKey
	sshKeypair
	observability

	allCredentials = authorities | serviceAccountKey | etcdKey | sshKeypair | observability
)

// rotationRequest is what one or more operations in a Shoot's annotation ask for.
type rotationRequest struct{ start, complete credentials }

// rotationRequests treats a start without a rollout of the workers like any other, since there are no nodes.
//
//nolint:staticcheck // gardener-apiserver still accepts the two halves of the etcd key's rotation
var rotationRequests = map[string]rotationRequest{
	constants.OperationRotateCredentialsStart:                            {start: allCredentials},
	constants.OperationRotateCredentialsStartWithoutWorkersRollout:       {start: allCredentials},
	constants.OperationRotateCredentialsComplete:                         {complete: allCredentials},
	constants.OperationRotateCAStart:                                     {start: authorities},
	constants.OperationRotateCAStartWithoutWorkersRollout:                {start: authorities},
	constants.OperationRotateCAComplete:                                  {complete: authorities},
	constants.OperationRotateServiceAccountKeyStart:                      {start: serviceAccountKey},
	constants.OperationRotateServiceAccountKeyStartWithoutWorkersRollout: {start: serviceAccountKey},
	constants.OperationRotateServiceAccountKeyComplete:                   {complete: serviceAccountKey},
	constants.OperationRotateETCDEncryptionKey:                           {start: etcdKey, complete: etcdKey},
	constants.OperationRotateETCDEncryptionKeyStart:                      {start: etcdKey},
	constants.OperationRotateETCDEncryptionKeyComplete:                   {complete: etcdKey},
	constants.ShootOperationRotateSSHKeypair:                             {start: sshKeypair},
	constants.OperationRotateObservabilityCredentials:                    {start: observability},
}

// acceptRotations moves the rotations that the annotation asks for into the status, and then removes them from
// the annotation.
func (g *Gardenlet) acceptRotations(ctx context.Context, shoot *gardener.Shoot) error {
	if err := g.patchStatus(ctx, shoot, func(shoot *gardener.Shoot) { beginPhases(shoot, metav1.Now()) }); err != nil {
		return err
	}
	request, others := requestedRotations(shoot)
	if request == (rotationRequest{}) {
		return nil
	}
	before := shoot.DeepCopy()
	delete(shoot.Annotations, constants.GardenerOperation)
	if len(others) > 0 {
		shoot.Annotations[constants.GardenerOperation] = strings.Join(others, constants.GardenerOperationsSeparator)
	}
	return g.live.Patch(ctx, shoot, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
}

// requestedRotations splits a Shoot's operations into its rotations and the others.
func requestedRotations(shoot *gardener.Shoot) (all rotationRequest, others []string) {
	for _, operation := range helper.GetShootGardenerOperations(shoot.Annotations) {
		request, ok := rotationRequests[operation]
		if !ok {
			others = append(others, operation)
		}
		all.start |= request.start
		all.complete |= request.complete
	}
	return all, others
}

// beginPhases sets Preparing or Completing at the start of an operation. Repeating it changes no phase.
//
//nolint:staticcheck // gardener-apiserver still reads AutoCompleteAfterPrepared
func beginPhases(shoot *gardener.Shoot, now metav1.Time) {
	request, _ := requestedRotations(shoot)
	// From Kubernetes 1.34 on, nobody has to ask for the second half of the etcd key's rotation.
	autoComplete := request.complete&etcdKey != 0 ||
		version.ConstraintK8sGreaterEqual134.CheckVersion(shoot.Spec.Kubernetes.Version)
	if autoComplete || helper.ShouldETCDEncryptionKeyRotationBeAutoCompleteAfterPrepared(shoot.Status.Credentials) {
		request.complete |= etcdKey
	}

	for _, kind := range []credentials{authorities, serviceAccountKey, etcdKey} {
		switch phase := phaseOf(shoot, kind); {
		case request.start&kind != 0 && slices.Contains([]gardener.CredentialsRotationPhase{"", gardener.RotationCompleted}, phase):
			setPhase(shoot, kind, gardener.RotationPreparing, now)
			if kind == etcdKey {
				shoot.Status.Credentials.Rotation.ETCDEncryptionKey.AutoCompleteAfterPrepared = &autoComplete
			}
		case request.complete&kind != 0 && phase == gardener.RotationPrepared:
			setPhase(shoot, kind, gardener.RotationCompleting, now)
		}
	}
	if request.start&sshKeypair != 0 && helper.ShootEnablesSSHAccess(shoot) {
		helper.MutateShootSSHKeypairRotation(shoot, func(r *gardener.ShootSSHKeypairRotation) { r.LastInitiationTime = &now })
	}
	if request.start&observability != 0 {
		helper.MutateObservabilityRotation(shoot, func(r *gardener.ObservabilityRotation) { r.LastInitiationTime = &now })
	}
}

// endPhases sets Prepared or Completed after an operation has succeeded. If the etcd key's rotation completes
// by itself, gardener-apiserver then raises the generation.
func endPhases(shoot *gardener.Shoot, now metav1.Time) {
	for _, kind := range []credentials{authorities, serviceAccountKey, etcdKey} {
		switch phaseOf(shoot, kind) {
		case gardener.RotationPreparing:
			setPhase(shoot, kind, gardener.RotationPrepared, now)
		case gardener.RotationCompleting:
			setPhase(shoot, kind, gardener.RotationCompleted, now)
			if kind == etcdKey {
				shoot.Status.Credentials.Rotation.ETCDEncryptionKey.AutoCompleteAfterPrepared = nil //nolint:staticcheck // as in beginPhases
			}
		}
	}
	if helper.IsShootSSHKeypairRotationInitiationTimeAfterLastCompletionTime(shoot.Status.Credentials) {
		shoot.Status.Credentials.Rotation.SSHKeypair.LastCompletionTime = &now
	}
	if helper.IsShootObservabilityRotationInitiationTimeAfterLastCompletionTime(shoot.Status.Credentials) {
		shoot.Status.Credentials.Rotation.Observability.LastCompletionTime = &now
	}
}

func phaseOf(shoot *gardener.Shoot, kind credentials) gardener.CredentialsRotationPhase {
	switch kind {
	case authorities:
		return helper.GetShootCARotationPhase(shoot.Status.Credentials)
	case serviceAccountKey:
		return helper.GetShootServiceAccountKeyRotationPhase(shoot.Status.Credentials)
	default:
		return helper.GetShootETCDEncryptionKeyRotationPhase(shoot.Status.Credentials)
	}
}

// setPhase records a phase and its time. Gardener has a type for each kind, all with these fields.
func setPhase(shoot *gardener.Shoot, kind credentials, phase gardener.CredentialsRotationPhase, now metav1.Time) {
	stamp := func(started, prepared, triggered, completed **metav1.Time) {
		switch phase {
		case gardener.RotationPreparing:
			*started, *prepared, *triggered = &now, nil, nil
		case gardener.RotationPrepared:
			*prepared = &now
		case gardener.RotationCompleting:
			*triggered = &now
		default:
			*completed, *prepared, *triggered = &now, nil, nil
		}
	}
	switch kind {
	case authorities:
		helper.MutateShootCARotation(shoot, func(r *gardener.CARotation) {
			r.Phase = phase
			stamp(&r.LastInitiationTime, &r.LastInitiationFinishedTime, &r.LastCompletionTriggeredTime, &r.LastCompletionTime)
		})
	case serviceAccountKey:
		helper.MutateShootServiceAccountKeyRotation(shoot, func(r *gardener.ServiceAccountKeyRotation) {
			r.Phase = phase
			stamp(&r.LastInitiationTime, &r.LastInitiationFinishedTime, &r.LastCompletionTriggeredTime, &r.LastCompletionTime)
		})
	default:
		helper.MutateShootETCDEncryptionKeyRotation(shoot, func(r *gardener.ETCDEncryptionKeyRotation) {
			r.Phase = phase
			stamp(&r.LastInitiationTime, &r.LastInitiationFinishedTime, &r.LastCompletionTriggeredTime, &r.LastCompletionTime)
		})
	}
}
