package shoot

import (
	"reflect"
	"slices"
	"strings"

	"github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"

	"github.com/trellis-broker/trellis/internal/label"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/overlay"
)

func pathOf(dotted string) overlay.Path { return overlay.Fields(strings.Split(dotted, ".")...) }

var (
	workersPath    = pathOf("spec.provider.workers")
	extensionsPath = pathOf("spec.extensions")
)

// ownedPaths are the values that no patch may set or remove, each with what sets it instead.
var ownedPaths = []struct {
	path  overlay.Path
	setBy string
}{
	{pathOf("apiVersion"), "Trellis"},
	{pathOf("kind"), "Trellis"},
	{pathOf("status"), "Gardener"},
	{pathOf("spec.credentialsBindingName"), "the plan's account"},
	{pathOf("spec.secretBindingName"), "the plan's account"},
	{pathOf("spec.cloudProfile"), "the plan's cloudProfile"},
	{pathOf("spec.cloudProfileName"), "the plan's cloudProfile"},
	{pathOf("spec.provider.type"), "the plan's provider"},
	{pathOf("spec.region"), "the parameter region"},
	{pathOf("spec.kubernetes.version"), "the parameter kubernetesVersion"},
	{pathOf("spec.controlPlane.highAvailability"), "the parameter highAvailability"},
	{pathOf("spec.hibernation"), "the parameters hibernated and hibernationSchedules"},
	{pathOf("spec.seedName"), "Gardener's scheduler and `trellis runtimes migrate`; use spec.seedSelector"},
	{overlay.Fields("metadata", "annotations", constants.ConfirmationDeletion), "Trellis"},
	{overlay.Fields("metadata", "annotations", constants.GardenerOperation), "Trellis"},
}

// ownerOf returns who sets a value that a patch may not, or "" if the patch may.
func ownerOf(leaf overlay.Leaf) string {
	path := leaf.Path
	_, unknown := leaf.Value.(Placeholder)
	// Such a leaf also removes whatever is below it.
	replaces := !unknown && !leaf.IsObject()
	for _, owned := range ownedPaths {
		if path.HasPrefix(owned.path) || replaces && owned.path.HasPrefix(path) {
			return owned.setBy
		}
	}
	switch {
	case replaces && workersPath.HasPrefix(path):
		return "the parameters; give each entry its pool's name, or use eachWorker"
	case replaces && extensionsPath.HasPrefix(path) && !reflect.DeepEqual(leaf.Value, []any{}):
		return "the plan and others too; give each entry a different type, so that the list merges"
	case path.HasPrefix(extensionsPath) && len(path) > 2 && path[2].Value == model.ACLExtension:
		return "the parameter accessControlList, for the type acl"
	case path[0].Field != "metadata" || len(path) == 1:
		return ""
	case path[1].Field != "labels" && path[1].Field != "annotations":
		return "Trellis and Gardener"
	case len(path) == 2 && replaces, len(path) > 2 && strings.HasPrefix(path[2].Field, label.Prefix):
		return "Trellis, which marks its Shoots there"
	}
	return ""
}

var (
	zonesPath = pathOf("spec.provider.infrastructureConfig.networks.zones")

	// createOnlyPaths are values that Gardener or a provider never lets change.
	createOnlyPaths = []overlay.Path{
		pathOf("spec.networking.type"),
		pathOf("spec.networking.nodes"),
		pathOf("spec.networking.pods"),
		pathOf("spec.networking.services"),
		pathOf("spec.dns.domain"),
		pathOf("spec.provider.infrastructureConfig.floatingPoolName"),
		pathOf("spec.provider.infrastructureConfig.networks.id"),
		pathOf("spec.provider.infrastructureConfig.networks.router"),
		pathOf("spec.provider.infrastructureConfig.networks.vnet"),
		pathOf("spec.provider.infrastructureConfig.networks.vpc.cloudRouter"),
		pathOf("spec.provider.infrastructureConfig.networks.vpc.id"),
		pathOf("spec.provider.infrastructureConfig.networks.vpc.name"),
		pathOf("spec.provider.infrastructureConfig.networks.vpc.cidr"),
		pathOf("spec.provider.infrastructureConfig.networks.workers"),
	}
	zoneRangeFields = []string{"workers", "public", "internal", "cidr"}
)

// createOnly reports whether a cluster in these zones must keep the value at a path.
func createOnly(path overlay.Path, zones []string) bool {
	return slices.Contains(zoneRangeFields, zoneField(path, zones)) || slices.ContainsFunc(createOnlyPaths, path.HasPrefix)
}

// namesZone reports whether a path is that of the name in the entry of one of the zones, which changes nothing.
func namesZone(path overlay.Path, zones []string) bool { return zoneField(path, zones) == "name" }

// zoneField returns the field that a path leads to in the network entry of one of the zones, or "".
func zoneField(path overlay.Path, zones []string) string {
	entry := len(zonesPath)
	if path.HasPrefix(zonesPath) && len(path) == entry+2 && slices.Contains(zones, path[entry].Value) {
		return path[entry+1].Field
	}
	return ""
}
