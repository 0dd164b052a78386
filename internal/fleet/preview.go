package fleet

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/trellis-broker/trellis/internal/lifecycle"
	"github.com/trellis-broker/trellis/internal/lookup"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/shoot"
)

// PreviewRequest is a provision or an update as a customer would ask for it.
type PreviewRequest struct {
	// Plan is a plan's name or id. An update without one keeps the instance's.
	Plan       string          `json:"plan,omitempty"`
	Parameters json.RawMessage `json:"parameters,omitempty"`
	// InstanceID and Context are for a provision. The id decides which zones are chosen.
	InstanceID string        `json:"instance_id,omitempty"`
	Context    model.Context `json:"context,omitzero"`
	// MaintenanceVersion is for an update, and asks for the plan's maintenance_info.
	MaintenanceVersion string `json:"maintenance_version,omitempty"`
}

// Preview is what a request would do.
type Preview struct {
	// Accepted is the verdict of Gardener's dry run, and Refusal its reason.
	Accepted bool   `json:"accepted"`
	Refusal  string `json:"refusal,omitempty"`
	// Shoot is as the garden would store it, or else as the broker would send it.
	Shoot *gardener.Shoot `json:"shoot"`
	// Changes and Replacements are those of an update.
	Changes       []shoot.Change      `json:"changes,omitempty"`
	ReplacesNodes bool                `json:"replaces_nodes"`
	Replacements  []shoot.Replacement `json:"replacements,omitempty"`
	Notes         []string            `json:"notes,omitempty"`
}

// PreviewProvision returns the Shoot that a provision would create. It changes nothing.
func (s *Service) PreviewProvision(ctx context.Context, request PreviewRequest) (Preview, error) {
	plan, err := lookup.Plan(s.plans.Current(), request.Plan, "")
	if err != nil {
		return Preview{}, err
	}
	instance := &model.Instance{ID: cmp.Or(request.InstanceID, "preview"), RuntimeID: model.NewID(), ShootName: model.NewShootName()}
	config, err := plan.Create(instance.ID, request.Parameters, request.Context)
	if err != nil {
		return Preview{}, model.Refuse(model.RefusedInvalidParameters, "%v", err)
	}
	notes := []string{"The Shoot's name and the runtime id are random, and a real provision gets others."}
	if wanted := config.Spec.AccountPool; wanted.Type != "" {
		if instance.AccountClaim.Account, err = s.likelyAccount(ctx, wanted, config.Tenant); err != nil {
			return Preview{}, err
		}
		notes = append(notes, "The account is the one that it would claim now.")
	}
	wanted, err := shoot.Render(instance, config)
	if err != nil {
		return Preview{}, model.Refuse(model.RefusedInvalidParameters, "%v", err)
	}
	preview := Preview{Shoot: wanted, Notes: notes}
	err = preview.judge(nil, func(tried *gardener.Shoot) (*gardener.Shoot, error) { return s.garden.TryCreateShoot(ctx, tried) })
	return preview, err
}

// PreviewUpdate returns how an update would change a runtime's Shoot. It changes nothing.
func (s *Service) PreviewUpdate(ctx context.Context, id string, request PreviewRequest) (Preview, error) {
	instance, err := lookup.Runtime(ctx, s.store, id)
	if err != nil {
		return Preview{}, err
	}
	op, err := s.planUpdate(instance, request)
	if err != nil {
		return Preview{}, err
	}
	live, stored, err := s.garden.StoredShootOf(ctx, instance)
	if err != nil {
		return Preview{}, lookup.GardenRefusal("the preview", err)
	}
	updated, err := shoot.Update(live, instance, op.Desired, op.UpdateMask)
	if err != nil {
		return Preview{}, model.Refuse(model.RefusedChangeNotAllowed, "the update would fail: %v", err)
	}
	preview := Preview{Shoot: updated, Notes: besideTheShoot(op, updated)}
	err = preview.judge(live, func(tried *gardener.Shoot) (*gardener.Shoot, error) {
		before := live.DeepCopy()
		before.ResourceVersion, tried.ResourceVersion = "", "" // a dry run need not lose to the gardenlet's writes
		patch, err := shoot.Patch(stored, before, tried)
		if err != nil {
			return nil, err
		}
		return s.garden.TryPatchShoot(ctx, live.Name, patch)
	})
	preview.Changes, preview.Replacements = shoot.Diff(live, preview.Shoot), shoot.Replacements(live, preview.Shoot)
	preview.ReplacesNodes = len(preview.Replacements) > 0
	return preview, err
}

func (s *Service) planUpdate(instance *model.Instance, request PreviewRequest) (model.Operation, error) {
	update := lifecycle.Request{
		ServiceID: instance.ServiceID, Parameters: request.Parameters, Context: request.Context, MaintenanceVersion: request.MaintenanceVersion,
	}
	if request.Plan != "" {
		plan, err := lookup.Plan(s.plans.Current(), request.Plan, instance.ServiceID)
		if err != nil {
			return model.Operation{}, err
		}
		update.PlanID = plan.ID
	}
	return s.rules.PlanUpdate(instance, update)
}

// judge has the garden try the preview's Shoot. The garden refuses one that refers to an OIDC
// ConfigMap which does not exist yet, and a preview makes none, so such a reference is left out.
func (p *Preview) judge(live *gardener.Shoot, try func(*gardener.Shoot) (*gardener.Shoot, error)) error {
	tried, wanted := p.Shoot.DeepCopy(), shoot.Authentication(p.Shoot)
	withheld := wanted != nil && (live == nil || shoot.Authentication(live) == nil)
	if withheld {
		shoot.SetAuthentication(tried, nil)
	}
	stored, err := try(tried)
	if err != nil && !apierrors.IsInvalid(err) && !apierrors.IsBadRequest(err) && !apierrors.IsForbidden(err) {
		return model.Refuse(model.RefusedGardenUnreachable, "the garden has given no verdict: %v", err)
	}
	if p.Accepted = err == nil; p.Accepted {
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

// besideTheShoot tells of what an update does that the Shoot's diff does not show.
func besideTheShoot(op model.Operation, updated *gardener.Shoot) (notes []string) {
	for _, field := range []model.Field{model.FieldOIDC, model.FieldAdministrators, model.FieldModules, model.FieldDeletionProtection} {
		if slices.Contains(op.UpdateMask, field) {
			notes = append(notes, "The value of "+string(field)+" is kept outside the Shoot, so the diff does not show it.")
		}
	}
	if target := op.Desired.Spec.KubernetesVersion; slices.Contains(op.UpdateMask, model.FieldKubernetesVersion) && shoot.MinorsBehind(updated.Spec.Kubernetes.Version, target) > 0 {
		notes = append(notes, "Kubernetes goes on to "+target+" one minor version at a time, and each replaces the nodes; this is the first write.")
	}
	return notes
}
