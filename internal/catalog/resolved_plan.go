package catalog

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/schema"
)

// ResolvedPlan is a plan together with its cloud profile: what can be had of it now.
type ResolvedPlan struct {
	*Plan
	Service *Service
	// The catalog publishes these schemas, and requests are checked against the same.
	CreateSchema, UpdateSchema, BindSchema *schema.Document

	stock
	egressRanges []string
	// anySchema also has the parameters that only the plan may set.
	anySchema *schema.Document
}

// ParameterError is the answer to parameters that will not do.
type ParameterError struct {
	Message string
	// Impossible means that the parameters are valid, but not as a change to this cluster.
	Impossible bool
}

func (r *ParameterError) Error() string { return r.Message }

func reject(problems schema.Problems) error {
	if len(problems) == 1 {
		return &ParameterError{Message: "invalid parameter " + problems.String()}
	}
	return &ParameterError{Message: fmt.Sprintf("the parameters have %d problems:\n%s", len(problems), problems)}
}

func newOffer(catalog *Catalog, service *Service, plan *Plan, profile *gardener.CloudProfileSpec) (*ResolvedPlan, error) {
	o := &ResolvedPlan{Plan: plan, Service: service, stock: stockOf(plan, profile), egressRanges: catalog.EgressRanges}
	all, create, update := schema.Object(""), form("Every parameter is optional."), form("What is left out stays as it is.")
	for _, p := range parameters {
		property := p.schema(o)
		if property == nil {
			continue
		}
		name := string(p.field)
		property.Title = p.title
		all.With(name, property)
		if slices.Contains(plan.Fixed, name) {
			continue
		}
		// Only for creation: a form would send an update's defaults, and so reset what it shows.
		withDefault := *property
		withDefault.Default = plan.Defaults[name]
		create.With(name, &withDefault)
		if !p.immutable {
			update.With(name, property)
		}
	}
	for document, root := range map[**schema.Document]*schema.Schema{
		&o.anySchema: all, &o.CreateSchema: create, &o.UpdateSchema: update, &o.BindSchema: o.bindSchema(),
	} {
		var err error
		if *document, err = schema.Compile(root); err != nil {
			return nil, err
		}
	}
	return o, nil
}

func form(description string) *schema.Schema {
	root := schema.Object(description)
	root.ShowForm = true
	return root
}

// Create turns a request for a new instance into its configuration, or into a *ParameterError that
// lists every problem.
func (o *ResolvedPlan) Create(instanceID string, parameters json.RawMessage, context model.Context) (model.Config, error) {
	if !o.SoldIn(context.PlatformRegion) {
		return model.Config{}, o.notSold()
	}
	values, err := valuesOf(parameters)
	if err != nil {
		return model.Config{}, err
	}
	d := o.draft(instanceID, context, values.set(), append(o.checkShape(values.set()), unknownNulls(values)...))
	if d.resolveAll(); len(d.problems) > 0 {
		return model.Config{}, reject(d.problems)
	}
	config := o.config(values, context, d.spec)
	config.MaintenanceVersion = o.MaintenanceInfo.Version
	return config, nil
}

func (o *ResolvedPlan) notSold() error {
	return &ParameterError{Message: fmt.Sprintf("plan %s is not on sale through this address; choose one that its catalog lists", o.Name)}
}

func (o *ResolvedPlan) config(values Values, context model.Context, spec model.Spec) model.Config {
	return model.Config{
		ServiceID: o.Service.ID, PlanID: o.ID, PlanName: o.Name,
		Parameters: encode(values), Context: context, Tenant: context.Tenant(), Spec: spec,
	}
}

// checkShape checks values against the schema, with a better word for a parameter that exists but
// is not this plan's.
func (o *ResolvedPlan) checkShape(values Values) (problems schema.Problems) {
	offered := maps.Clone(values)
	for _, name := range parameterNames() {
		if _, given := values[name]; given && o.CreateSchema.Properties[name] == nil {
			problems.Add([]string{name}, "cannot be set in plan %s; leave it out", o.Name)
			delete(offered, name)
		}
	}
	return append(problems, o.CreateSchema.Check(encode(offered))...)
}

// supplyProblems is what the plan itself names and its cloud profile lacks.
func (o *ResolvedPlan) supplyProblems() (problems schema.Problems) {
	if !slices.ContainsFunc(o.profile.MachineImages, func(i gardener.MachineImage) bool { return i.Name == o.MachineImage }) {
		problems.Add([]string{"machineImage"}, "%s is not in the cloud profile", schema.Quote(o.MachineImage))
	} else if wanted := o.MaintenanceInfo.MachineImageVersion; wanted != "" && newest(o.images, wanted) == "" {
		problems.Add([]string{"maintenanceInfo", "machineImageVersion"}, "%s", schema.NotOffered(wanted, "", choices(o.images)))
	}
	var volumeTypes []string
	for _, volume := range o.profile.VolumeTypes {
		if volume.Usable == nil || *volume.Usable {
			volumeTypes = append(volumeTypes, volume.Name)
		}
	}
	if o.VolumeType != "" && !slices.Contains(volumeTypes, o.VolumeType) {
		problems.Add([]string{"volumeType"}, "%s", schema.NotOffered(o.VolumeType, "", volumeTypes))
	}
	return problems
}

// defaultProblems is what a request without parameters would be told.
func (o *ResolvedPlan) defaultProblems() schema.Problems {
	problems := o.anySchema.Check(encode(o.Defaults))
	if len(problems) > 0 {
		return problems
	}
	d := o.draft("", model.Context{}, Values{}, nil)
	d.resolveAll()
	return d.problems
}
