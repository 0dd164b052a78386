// Package shoot translates between Trellis and Gardener's Shoot: a spec becomes a Shoot, and a
// status becomes a verdict. Everything here is a pure function.
package shoot

import (
	"cmp"
	"errors"
	"slices"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trellis-broker/trellis/internal/label"
	"github.com/trellis-broker/trellis/internal/model"
)

// setters says where each field of a spec goes in a Shoot. A setter changes its field and nothing
// else, so the same one serves a new Shoot and a live one. Later ones may rely on earlier ones.
var setters = []struct {
	field model.Field
	set   func(*gardener.Shoot, model.Spec) error
}{
	{model.FieldPlan, setPurpose},
	{model.FieldName, setName},
	{model.FieldKubernetesVersion, setKubernetesVersion},
	{model.FieldHighAvailability, setHighAvailability},
	{model.FieldMaintenanceWindow, setMaintenanceWindow},
	{model.FieldOIDC, setOIDC},
	{model.FieldMachineType, onMainPool(setMachine)},
	{model.FieldMinNodes, onMainPool(func(w *gardener.Worker, p model.Pool) { w.Minimum = p.Min })},
	{model.FieldMaxNodes, onMainPool(func(w *gardener.Worker, p model.Pool) { w.Maximum = p.Max })},
	{model.FieldZones, setZones},
	{model.FieldVolumeSize, setVolumeSize},
	{model.FieldPools, setPools},
	{model.FieldImageVersion, setImageVersion},
	{model.FieldHibernated, setHibernated},
	{model.FieldSchedules, setSchedules},
	{model.FieldAccessControl, setAccessControl},
}

// Render returns the Shoot to create for an instance.
func Render(instance *model.Instance, config model.Config) (*gardener.Shoot, error) {
	spec := config.Spec
	cloud, err := providerFor(spec.Provider)
	if err != nil {
		return nil, err
	}
	if len(spec.Zones) == 0 {
		return nil, errors.New("the Shoot needs at least one zone")
	}
	main := gardener.Worker{Name: model.MainPoolName, Machine: gardener.Machine{Image: &gardener.ShootMachineImage{Name: spec.Image.Name}}}
	if spec.VolumeType != "" {
		main.Volume = &gardener.Volume{Type: &spec.VolumeType}
	}
	shoot := &gardener.Shoot{
		ObjectMeta: metav1.ObjectMeta{Name: instance.ShootName, Annotations: map[string]string{label.InstanceID: instance.ID}},
		Spec: gardener.ShootSpec{
			CloudProfile:           &gardener.CloudProfileReference{Kind: "CloudProfile", Name: spec.CloudProfile},
			CredentialsBindingName: new(cmp.Or(instance.AccountClaim.Account, spec.Account)),
			Region:                 spec.Region,
			Networking: &gardener.Networking{
				Type: &spec.Networks.Type, Nodes: &spec.Networks.Nodes, Pods: &spec.Networks.Pods, Services: &spec.Networks.Services,
			},
			Provider: gardener.Provider{
				Type:            spec.Provider,
				Workers:         []gardener.Worker{main},
				WorkersSettings: &gardener.WorkersSettings{SSHAccess: &gardener.SSHAccess{Enabled: false}},
			},
		},
	}
	shoot.Spec.Provider.InfrastructureConfig, shoot.Spec.Provider.ControlPlaneConfig = cloud.configs(spec)
	label.Garden(instance, config).Apply(shoot)
	return shoot, apply(shoot, spec, func(model.Field) bool { return true })
}

func apply(shoot *gardener.Shoot, spec model.Spec, named func(model.Field) bool) error {
	for _, setter := range setters {
		if named(setter.field) {
			if err := setter.set(shoot, spec); err != nil {
				return err
			}
		}
	}
	return setExtensions(shoot, spec, named)
}

// find returns a pointer to the first element that matches, or nil.
func find[T any](list []T, match func(T) bool) *T {
	if at := slices.IndexFunc(list, match); at >= 0 {
		return &list[at]
	}
	return nil
}

// ensure allocates what *field points to if need be, and returns it.
func ensure[T any](field **T) *T {
	if *field == nil {
		*field = new(T)
	}
	return *field
}
