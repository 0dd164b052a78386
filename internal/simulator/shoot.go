package simulator

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/gardener/gardener/pkg/api/core/v1beta1/helper"
	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"

	"github.com/trellis-broker/trellis/internal/simulator/kubeapi"
	"github.com/trellis-broker/trellis/internal/simulator/landscape"
)

const (
	subresourceStatus  = "status"
	subresourceBinding = "binding"
)

func shootResource(refs references, kubeconfigs kubeconfigIssuer, written func(kubeapi.Key)) *kubeapi.Resource {
	return &kubeapi.Resource{
		Kind: gardener.SchemeGroupVersion.WithKind("Shoot"), Plural: "shoots", Namespaced: true, NeedsVersion: true,
		New:           func() kubeapi.Object { return &gardener.Shoot{} },
		ValidName:     apivalidation.NameIsDNSLabel,
		Subresources:  []string{subresourceStatus, subresourceBinding},
		Actions:       map[string]kubeapi.Action{"adminkubeconfig": kubeconfigs.issue},
		Admit:         refs.admitShoot,
		AdmitDeletion: refs.admitShootDeletion,
		Written:       written,
	}
}

func (r references) admitShoot(change kubeapi.Change) error {
	shoot := change.New.(*gardener.Shoot)
	old, updating := change.Old.(*gardener.Shoot)
	if change.Subresource == "" {
		noteConfirmer(shoot, old, change.User)
	}
	switch {
	case !updating:
		if shoot.Namespace != landscape.Namespace {
			return forbidden(shoot, fmt.Errorf("namespace %s belongs to no project", shoot.Namespace))
		}
		shoot.Generation, shoot.Status = 1, gardener.ShootStatus{}
		return r.admitSpec(shoot, nil)
	case change.Subresource == subresourceStatus:
		shoot.Spec = old.Spec
		if lastOperationIs(shoot, gardener.LastOperationTypeMigrate, gardener.LastOperationStateSucceeded) {
			shoot.Generation++ // the new generation starts the Restore
		}
		return nil
	case change.Subresource == subresourceBinding:
		shoot.Status = old.Status
		return r.admitBinding(shoot, old)
	}
	shoot.Status = old.Status
	if err := r.admitSpec(shoot, old); err != nil {
		return err
	}
	// As in Gardener, a write that changes the spec does not consume the operation annotation. The next write
	// does.
	if rollsOut(shoot, old) || takeOperation(shoot) || asksForRotation(shoot) && !asksForRotation(old) {
		shoot.Generation++
	}
	return nil
}

// admitSpec completes and checks a Shoot. Old is nil for a new one.
func (r references) admitSpec(shoot, old *gardener.Shoot) error {
	if old != nil && !specChanged(shoot, old) {
		return nil
	}
	profile, err := r.profileOf(shoot)
	if err != nil {
		// Gardener answers this lasting mistake with a 500.
		return apierrors.NewInternalError(fmt.Errorf("could not find referenced cloud profile: %w", err))
	}
	if errs := complete(shoot, old, profile); len(errs) > 0 {
		return forbidden(shoot, errs.ToAggregate())
	}
	if err := r.checkSeedExists(shoot); err != nil {
		return err
	}
	if err := errors.Join(r.checkReferences(shoot, old), checkExtensions(shoot), checkSeedKept(shoot, old)); err != nil {
		return forbidden(shoot, err)
	}
	return kubeapi.Invalid(shoot, validateShoot(shoot, old, profile)...)
}

func (r references) admitBinding(shoot, old *gardener.Shoot) error {
	if !specChanged(shoot, old) {
		return nil
	}
	if err := r.checkSeedExists(shoot); err != nil {
		return err
	}
	if err := r.checkBinding(shoot, old); err != nil {
		return forbidden(shoot, err)
	}
	bind(shoot, *shoot.Spec.SeedName)
	return nil
}

func bind(shoot *gardener.Shoot, seed string) {
	if lastOperationIs(shoot, gardener.LastOperationTypeCreate, gardener.LastOperationStatePending) {
		shoot.Status.LastOperation = nil
	}
	shoot.Spec.SeedName = &seed
	shoot.Generation++
}

func specChanged(shoot, old *gardener.Shoot) bool {
	return !equality.Semantic.DeepEqual(shoot.Spec, old.Spec)
}

// rollsOut reports whether a change of the spec is applied at once, instead of in the maintenance window.
func rollsOut(shoot, old *gardener.Shoot) bool {
	if helper.ShootConfinesSpecUpdateRollout(shoot.Spec.Maintenance) {
		return helper.HibernationIsEnabled(shoot) != helper.HibernationIsEnabled(old)
	}
	return specChanged(shoot, old)
}

// takeOperation removes the operation annotation, and returns true, if the annotation starts an operation. On
// a Failed Shoot only retry does. On any other Shoot that has a last operation, only reconcile does.
func takeOperation(shoot *gardener.Shoot) bool {
	op := shoot.Status.LastOperation
	if op == nil {
		return false
	}
	effective := constants.GardenerOperationReconcile
	if op.State == gardener.LastOperationStateFailed {
		effective = constants.ShootOperationRetry
	}
	if shoot.Annotations[constants.GardenerOperation] != effective {
		return false
	}
	delete(shoot.Annotations, constants.GardenerOperation)
	return true
}

// migrating is true from the start of Migrate until Restore has succeeded.
func migrating(shoot *gardener.Shoot) bool {
	op := shoot.Status.LastOperation
	return op != nil && (op.Type == gardener.LastOperationTypeMigrate ||
		(op.Type == gardener.LastOperationTypeRestore && op.State != gardener.LastOperationStateSucceeded))
}

func rescheduled(shoot *gardener.Shoot) bool {
	return shoot.Spec.SeedName != nil && shoot.Status.SeedName != nil && *shoot.Spec.SeedName != *shoot.Status.SeedName
}

func lastOperationIs(shoot *gardener.Shoot, kind gardener.LastOperationType, state gardener.LastOperationState) bool {
	op := shoot.Status.LastOperation
	return op != nil && op.Type == kind && op.State == state
}

func forbidden(shoot *gardener.Shoot, reason error) error {
	return apierrors.NewForbidden(gardener.Resource("shoots"), shoot.Name, reason)
}

func isTrue(value string) bool {
	yes, _ := strconv.ParseBool(value)
	return yes
}
