package model

import (
	"bytes"
	"encoding/json"
	"slices"
)

// KymaMask names the parts of a cluster's own Kyma resource to write. Customers edit that resource too, so all
// else stays. A mask has no values: they come from the spec at the time of writing, so masks can be added up.
type KymaMask struct {
	Channel bool         `json:"channel,omitempty"`
	Modules []ModuleMask `json:"modules,omitempty"`
}

// ModuleMask names the parts of one module to write.
type ModuleMask struct {
	Name string `json:"name"`
	// Presence adds the module if the spec has it, and otherwise removes it.
	Presence bool `json:"presence,omitempty"`
	Channel  bool `json:"channel,omitempty"`
	Policy   bool `json:"policy,omitempty"`
}

// IsZero reports whether the mask names nothing.
func (m KymaMask) IsZero() bool { return !m.Channel && len(m.Modules) == 0 }

// Union returns a mask that names what either does.
func (m KymaMask) Union(other KymaMask) KymaMask {
	union := KymaMask{Channel: m.Channel || other.Channel, Modules: slices.Clone(m.Modules)}
	for _, module := range other.Modules {
		at := slices.IndexFunc(union.Modules, func(known ModuleMask) bool { return known.Name == module.Name })
		if at < 0 {
			union.Modules = append(union.Modules, module)
			continue
		}
		known := &union.Modules[at]
		known.Presence = known.Presence || module.Presence
		known.Channel = known.Channel || module.Channel
		known.Policy = known.Policy || module.Policy
	}
	return union
}

// Module returns the module with a name, if there is one.
func (k Kyma) Module(name string) (Module, bool) {
	at := slices.IndexFunc(k.Modules, func(module Module) bool { return module.Name == name })
	if at < 0 {
		return Module{}, false
	}
	return k.Modules[at], true
}

// KymaDifference names what differs between two specs. The order of modules does not count.
func KymaDifference(before, after Kyma) KymaMask {
	mask := KymaMask{Channel: before.Channel != after.Channel}
	for _, module := range after.Modules {
		old, existed := before.Module(module.Name)
		if old != module {
			mask.Modules = append(mask.Modules, ModuleMask{
				Name:     module.Name,
				Presence: !existed,
				Channel:  old.Channel != module.Channel,
				Policy:   old.CustomResourcePolicy != module.CustomResourcePolicy,
			})
		}
	}
	for _, module := range before.Modules {
		if _, stays := after.Module(module.Name); !stays {
			mask.Modules = append(mask.Modules, ModuleMask{Name: module.Name, Presence: true})
		}
	}
	return mask
}

// modulesParameter is the customer's parameter `modules`.
type modulesParameter struct {
	Default *bool    `json:"default"`
	Channel string   `json:"channel"`
	List    []Module `json:"list"`
}

func (c Config) modulesParameter() modulesParameter {
	var parameters struct {
		Modules modulesParameter `json:"modules"`
	}
	_ = json.Unmarshal(c.Parameters, &parameters) // they were checked when they were accepted, or there are none
	return parameters.Modules
}

// StatedModules returns the channel and the modules that the customer's parameters spell out, without the plan's.
func (c Config) StatedModules() Kyma {
	given := c.modulesParameter()
	return Kyma{Channel: given.Channel, Modules: given.List}
}

// ModulesToWrite returns what an update must write to the cluster's own Kyma resource. That is the difference
// between the specs and, unless only the plan's defaults have changed, what the customer's parameters name.
func (i *Instance) ModulesToWrite(op *Operation) KymaMask {
	if op.Desired.Spec.Kyma == nil || !slices.Contains(op.UpdateMask, FieldModules) {
		return KymaMask{}
	}
	var before Kyma
	if i.Spec.Kyma != nil {
		before = *i.Spec.Kyma
	}
	difference := KymaDifference(before, *op.Desired.Spec.Kyma)
	given := op.Desired.modulesParameter()
	if !difference.IsZero() && given.equal(i.modulesParameter()) {
		return difference
	}
	named := op.Desired.StatedModules()
	if op.Caller.Origin == Platform && given.Default != nil && *given.Default {
		named.Modules = op.Desired.Spec.Kyma.Modules
	}
	return difference.Union(KymaDifference(Kyma{}, named))
}

func (p modulesParameter) equal(other modulesParameter) bool {
	a, errA := json.Marshal(p)
	b, errB := json.Marshal(other)
	return errA == nil && errB == nil && bytes.Equal(a, b)
}

// IntendModules records parts of the cluster's own Kyma resource that are about to be written.
func (i *Instance) IntendModules(mask KymaMask) {
	i.Status.Details.PendingModules = i.Status.Details.PendingModules.Union(mask)
}

// ModulesWritten records that none is left to write.
func (i *Instance) ModulesWritten() { i.Status.Details.PendingModules = KymaMask{} }
