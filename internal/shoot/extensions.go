package shoot

import (
	"fmt"
	"slices"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"github.com/trellis-broker/trellis/internal/model"
)

type aclConfig struct {
	Rule aclRule `json:"rule"`
}

type aclRule struct {
	Action string   `json:"action"`
	Type   string   `json:"type"`
	CIDRs  []string `json:"cidrs"`
}

// extension returns a Shoot's entry for an extension, adding it as the spec has it if need be.
func extension(shoot *gardener.Shoot, wanted model.Extension) *gardener.Extension {
	match := func(e gardener.Extension) bool { return e.Type == wanted.Type }
	if !slices.ContainsFunc(shoot.Spec.Extensions, match) {
		shoot.Spec.Extensions = append(shoot.Spec.Extensions,
			gardener.Extension{Type: wanted.Type, Disabled: new(!wanted.Enabled), ProviderConfig: providerConfig(wanted)})
	}
	return find(shoot.Spec.Extensions, match)
}

// Switched reports whether a Shoot has an extension on or off as wanted.
func Switched(shoot *gardener.Shoot, wanted model.Extension) bool {
	return slices.ContainsFunc(shoot.Spec.Extensions, func(e gardener.Extension) bool {
		return e.Type == wanted.Type && ptr.Deref(e.Disabled, false) != wanted.Enabled
	})
}

func providerConfig(wanted model.Extension) *runtime.RawExtension {
	if len(wanted.ProviderConfig) == 0 {
		return nil
	}
	return &runtime.RawExtension{Raw: wanted.ProviderConfig}
}

// setExtensions treats each extension's switch and its config as fields of their own, so one that
// someone switched by hand stays so until a request names that very switch.
func setExtensions(shoot *gardener.Shoot, spec model.Spec, named func(model.Field) bool) error {
	for _, wanted := range spec.Extensions {
		if named(model.ExtensionSwitch(wanted.Type)) {
			extension(shoot, wanted).Disabled = new(!wanted.Enabled)
		}
		reconfigured := named(model.ExtensionConfig(wanted.Type))
		if reconfigured {
			extension(shoot, wanted).ProviderConfig = providerConfig(wanted)
		}
		if wanted.Type == model.FilterExtension && (reconfigured || named(model.FieldIngressFiltering)) {
			if err := setIngressFiltering(extension(shoot, wanted), spec.IngressFiltering, reconfigured); err != nil {
				return err
			}
		}
	}
	return nil
}

// setIngressFiltering changes one key of the filter's config, and keeps the lists beside it.
func setIngressFiltering(filter *gardener.Extension, on, fresh bool) error {
	if !on && (fresh || filter.ProviderConfig == nil) {
		return nil
	}
	config := []byte("{}")
	if filter.ProviderConfig != nil {
		config = filter.ProviderConfig.Raw
	}
	merged, err := jsonpatch.MergePatch(config, fmt.Appendf(nil, `{"egressFilter":{"blackholingEnabled":%t}}`, on))
	if err != nil {
		return fmt.Errorf("the config of %s: %w", model.FilterExtension, err)
	}
	filter.ProviderConfig = &runtime.RawExtension{Raw: merged}
	return nil
}

func setAccessControl(shoot *gardener.Shoot, spec model.Spec) error {
	if len(spec.AllowedCIDRs) == 0 {
		shoot.Spec.Extensions = slices.DeleteFunc(shoot.Spec.Extensions, func(e gardener.Extension) bool { return e.Type == model.ACLExtension })
		return nil
	}
	acl := extension(shoot, model.Extension{Type: model.ACLExtension})
	acl.Disabled = new(false)
	acl.ProviderConfig = raw(aclConfig{aclRule{Action: "ALLOW", Type: "remote_ip", CIDRs: spec.AllowedCIDRs}})
	return nil
}
