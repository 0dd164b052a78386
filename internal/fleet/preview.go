package fleet

import (
	"cmp"
	"context"
	"slices"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/trellis-broker/trellis/internal/adminapi"
	"github.com/trellis-broker/trellis/internal/lifecycle"
	"github.com/trellis-broker/trellis/internal/lookup"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/shoot"
)

// PreviewProvision returns the Shoot that a provision would create. It changes nothing.
func (s *Service) PreviewProvision(ctx context.Context, request adminapi.PreviewRequest) (adminapi.Preview, error) {
	plan, err := lookup.Plan(s.plans.Current(), request.Plan, "")
	if err != nil {
		return adminapi.Preview{}, err
	}
	platform, err := lookup.PlatformOrDefault(s.platforms, request.Platform)
	if err != nil {
		return adminapi.Preview{}, err
	}
	instance := &model.Instance{ID: cmp.Or(request.InstanceID, "preview"), RuntimeID: model.NewID(),
		ShootName: model.NewShootName()}
	config, err := plan.Create(instance.ID, request.Parameters, request.Context)
	if err != nil {
		return adminapi.Preview{}, model.Refuse(model.RefusedInvalidParameters, "%v", err)
	}
	notes := []string{"The Shoot's name and the runtime id are random, and a real provision gets others."}
	if wanted := config.Spec.AccountPool; wanted.Type != "" {
		instance.AccountClaim.Account, err = s.likelyAccount(ctx, wanted, platform, config.Tenant)
		if err != nil {
			return adminapi.Preview{}, err
		}
		notes = append(notes, "The account is the one that it would claim now.")
	}
	wanted, err := shoot.Render(instance, config)
	if err != nil {
		return adminapi.Preview{}, model.Refuse(model.RefusedInvalidParameters, "%v", err)
	}
	preview := adminapi.Preview{Shoot: wanted, Notes: notes}
	err = dryRun(&preview, nil,
		func(tried *gardener.Shoot) (*gardener.Shoot, error) { return s.garden.TryCreateShoot(ctx, tried) })
	return preview, err
}

// PreviewUpdate returns how an update would change a runtime's Shoot. It changes nothing.
func (s *Service) PreviewUpdate(ctx context.Context, id string, request adminapi.PreviewRequest) (adminapi.Preview, error) {
	instance, err := lookup.Runtime(ctx, s.store, id)
	if err != nil {
		return adminapi.Preview{}, err
	}
	op, err := s.planUpdate(ctx, instance, request)
	if err != nil {
		return adminapi.Preview{}, err
	}
	live, stored, err := s.garden.StoredShootOf(ctx, instance)
	if err != nil {
		return adminapi.Preview{}, lookup.GardenRefusal("the preview", err)
	}
	updated, err := shoot.Update(live, instance, op.Desired, op.UpdateMask)
	if err != nil {
		return adminapi.Preview{}, model.Refuse(model.RefusedChangeNotAllowed, "the update would fail: %v", err)
	}
	preview := adminapi.Preview{Shoot: updated, Notes: changesOutsideShoot(op, updated)}
	err = dryRun(&preview, live, func(tried *gardener.Shoot) (*gardener.Shoot, error) {
		before := live.DeepCopy()
		before.ResourceVersion, tried.ResourceVersion = "", "" // avoid conflicts with the gardenlet's writes
		patch, err := shoot.Patch(stored, before, tried)
		if err != nil {
			return nil, err
		}
		return s.garden.TryPatchShoot(ctx, live.Name, patch)
	})
	preview.Changes = shoot.Diff(live, preview.Shoot)
	preview.Replacements = shoot.Replacements(live, preview.Shoot)
	preview.ReplacesNodes = len(preview.Replacements) > 0
	return preview, err
}

func (s *Service) planUpdate(
	ctx context.Context, instance *model.Instance, request adminapi.PreviewRequest,
) (model.Operation, error) {
	update := lifecycle.Request{
		ServiceID: instance.ServiceID, Parameters: request.Parameters, Context: request.Context,
		MaintenanceVersion: request.MaintenanceVersion,
	}
	if request.Plan != "" {
		plan, err := lookup.Plan(s.plans.Current(), request.Plan, instance.ServiceID)
		if err != nil {
			return model.Operation{}, err
		}
		update.PlanID = plan.ID
	}
	return s.rules.PlanUpdate(ctx, instance, update)
}

// dryRun sends the preview's Shoot to the garden as a dry run, and records the result in the preview.
// A preview creates no OIDC ConfigMap, and the garden refuses a reference to a missing one, so the dry run
// leaves that reference out.
func dryRun(p *adminapi.Preview, live *gardener.Shoot, try func(*gardener.Shoot) (*gardener.Shoot, error)) error {
	tried := p.Shoot.DeepCopy()
	wanted := shoot.Authentication(p.Shoot)
	withheld := wanted != nil && (live == nil || shoot.Authentication(live) == nil)
	if withheld {
		shoot.SetAuthentication(tried, nil)
	}
	stored, err := try(tried)
	if err != nil && !apierrors.IsInvalid(err) && !apierrors.IsBadRequest(err) && !apierrors.IsForbidden(err) {
		return model.Refuse(model.RefusedGardenUnreachable, "the garden did not complete the dry run: %v", err)
	}
	p.Accepted = err == nil
	if p.Accepted {
		p.Shoot = stored
	} else {
		p.Refusal = err.Error()
	}
	if withheld {
		shoot.SetAuthentication(p.Shoot, wanted)
		p.Notes = append(p.Notes, "Gardener has not checked the OIDC settings, since their ConfigMap does not exist yet.")
	}
	p.Shoot.APIVersion, p.Shoot.Kind = gardener.SchemeGroupVersion.String(), "Shoot"
	p.Shoot.ManagedFields, p.Shoot.Status = nil, gardener.ShootStatus{}
	return nil
}

// changesOutsideShoot returns notes on the parts of an update that the Shoot's diff does not show.
func changesOutsideShoot(op model.Operation, updated *gardener.Shoot) (notes []string) {
	for _, field := range shoot.ExternalFields() {
		if slices.Contains(op.UpdateMask, field) {
			notes = append(notes, "The value of "+string(field)+" is kept outside the Shoot, so the diff does not show it.")
		}
	}
	target := op.Desired.Spec.KubernetesVersion
	upgrades := slices.Contains(op.UpdateMask, model.FieldKubernetesVersion)
	if upgrades && shoot.MinorsBehind(updated.Spec.Kubernetes.Version, target) > 0 {
		notes = append(notes, "Kubernetes is upgraded to "+target+" one minor version at a time, "+
			"and each step replaces the nodes; this is the first step.")
	}
	return notes
}
