package admission

import (
	"fmt"

	azuremutator "github.com/gardener/gardener-extension-provider-azure/pkg/admission/mutator"
	azurevalidator "github.com/gardener/gardener-extension-provider-azure/pkg/admission/validator"
	azureinstall "github.com/gardener/gardener-extension-provider-azure/pkg/apis/azure/install"
	azure "github.com/gardener/gardener-extension-provider-azure/pkg/apis/azure/v1alpha1"
	openstackmutator "github.com/gardener/gardener-extension-provider-openstack/pkg/admission/mutator"
	openstackvalidator "github.com/gardener/gardener-extension-provider-openstack/pkg/admission/validator"
	openstackinstall "github.com/gardener/gardener-extension-provider-openstack/pkg/apis/openstack/install"
	openstack "github.com/gardener/gardener-extension-provider-openstack/pkg/apis/openstack/v1alpha1"
	"github.com/gardener/gardener/extensions/pkg/webhook"
	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// provider is a provider extension's admission, and what that needs beyond the sample landscape.
type provider struct {
	addToScheme func(*runtime.Scheme) error
	webhooks    []func(manager.Manager) (*webhook.Webhook, error)
	// profileConfig returns the providerConfig for the sample CloudProfile.
	profileConfig func(gardener.CloudProfileSpec) runtime.Object
	// credentials are made up. The webhooks read them, and call no cloud.
	credentials map[string]string
}

// providers has the provider's type as its key, which also names its CloudProfile and Secret.
var providers = map[string]provider{
	"azure": {
		addToScheme:   azureinstall.AddToScheme,
		webhooks:      []func(manager.Manager) (*webhook.Webhook, error){azuremutator.New, azurevalidator.New},
		profileConfig: azureProfileConfig,
	},
	"openstack": {
		addToScheme:   openstackinstall.AddToScheme,
		webhooks:      []func(manager.Manager) (*webhook.Webhook, error){openstackmutator.New, openstackvalidator.New},
		profileConfig: openstackProfileConfig,
		credentials:   map[string]string{"domainName": "example", "tenantName": "dev", "username": "nobody", "password": "none"},
	},
}

func profileConfigKind(api fmt.Stringer) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: api.String(), Kind: "CloudProfileConfig"}
}

func azureProfileConfig(profile gardener.CloudProfileSpec) runtime.Object {
	config := &azure.CloudProfileConfig{TypeMeta: profileConfigKind(azure.SchemeGroupVersion)}
	for _, region := range profile.Regions {
		config.CountFaultDomains = append(config.CountFaultDomains, azure.DomainCount{Region: region.Name, Count: 3})
		config.CountUpdateDomains = append(config.CountUpdateDomains, azure.DomainCount{Region: region.Name, Count: 5})
	}
	for _, image := range profile.MachineImages {
		mapped := azure.MachineImages{Name: image.Name}
		for _, version := range image.Versions {
			entry := azure.MachineImageVersion{Version: version.Version}
			entry.URN = new("example:" + image.Name + ":plain:" + version.Version)
			mapped.Versions = append(mapped.Versions, entry)
		}
		config.MachineImages = append(config.MachineImages, mapped)
	}
	return config
}

func openstackProfileConfig(profile gardener.CloudProfileSpec) runtime.Object {
	config := &openstack.CloudProfileConfig{
		TypeMeta:    profileConfigKind(openstack.SchemeGroupVersion),
		KeyStoneURL: "https://keystone.localgarden.test/v3",
		Constraints: openstack.Constraints{
			FloatingPools:         []openstack.FloatingPool{{Name: "public"}},
			LoadBalancerProviders: []openstack.LoadBalancerProvider{{Name: "octavia"}},
		},
	}
	for _, image := range profile.MachineImages {
		mapped := openstack.MachineImages{Name: image.Name}
		for _, version := range image.Versions {
			entry := openstack.MachineImageVersion{Version: version.Version}
			for _, region := range profile.Regions {
				entry.Regions = append(entry.Regions, openstack.RegionIDMapping{Name: region.Name, ID: version.Version})
			}
			mapped.Versions = append(mapped.Versions, entry)
		}
		config.MachineImages = append(config.MachineImages, mapped)
	}
	return config
}
