package catalog

import (
	"cmp"
	"encoding/json"
	"net/netip"
	"regexp"
	"slices"
	"strconv"

	"github.com/Masterminds/semver/v3"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/schema"
	"github.com/trellis-broker/trellis/internal/shoot"
)

const (
	// minTokenSeconds is the shortest token that Kubernetes issues.
	minTokenSeconds = 600
	// maxDescription leaves room, below Cloud Controller's 10,000, for the mark of a simulation.
	maxDescription = 9900
)

var (
	commandLineName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]*$`)
	versionNumber   = regexp.MustCompile(`^\d+\.\d+(\.\d+)?$`)
	purposes        = []string{"production", "development", "evaluation", "testing"}
)

// report notes problems below one place in the file.
type report struct {
	problems *schema.Problems
	path     []string
}

func (r report) at(steps ...string) report { return report{r.problems, slices.Concat(r.path, steps)} }

func (r report) item(key string, i int) report { return r.at(key, strconv.Itoa(i)) }

func (r report) add(format string, args ...any) { r.problems.Add(r.path, format, args...) }

func (r report) oneOf(value string, allowed []string) {
	if !slices.Contains(allowed, value) {
		r.add("%s is not known%s", schema.Quote(value), schema.Alternatives(value, allowed))
	}
}

func (r report) once(seen map[string]bool, value string) {
	if seen[value] {
		r.add("%s is used twice", schema.Quote(value))
	}
	seen[value] = true
}

func (r report) entry(ids, names map[string]bool, id, name, description string) {
	r.at("id").once(ids, id)
	r.at("name").once(names, name)
	if !commandLineName.MatchString(name) {
		r.at("name").add("%s must be letters, digits, dots, dashes and underscores, to be typed on a command line", schema.Quote(name))
	}
	if len(description) > maxDescription {
		r.at("description").add("is longer than %d bytes", maxDescription)
	}
}

// complete fills in what the file leaves out, and returns what is wrong with it beyond its shape.
func (c *Catalog) complete() (problems schema.Problems) {
	file := report{problems: &problems}
	for i, cidr := range c.EgressRanges {
		if prefix, err := netip.ParsePrefix(cidr); err != nil || prefix != prefix.Masked() {
			file.item("egressRanges", i).add("%s must be an address range such as 192.0.2.0/28", schema.Quote(cidr))
		}
	}
	if len(c.Services) == 0 {
		file.at("services").add("must have at least one service")
	}
	ids, serviceNames := map[string]bool{}, map[string]bool{}
	for i, service := range c.Services {
		here, planNames := file.item("services", i), map[string]bool{}
		here.entry(ids, serviceNames, service.ID, service.Name, service.Description)
		if len(service.Plans) == 0 {
			here.at("plans").add("must have at least one plan")
		}
		for j, plan := range service.Plans {
			here, before := here.item("plans", j), len(problems)
			here.entry(ids, planNames, plan.ID, plan.Name, plan.Description)
			plan.fillIn()
			plan.fillInTrial()
			plan.check(here)
			plan.checkTenancy(here)
			plan.checkExtensions(here)
			plan.checkUpgrades(here, service)
			if len(problems) == before {
				c.checkDefaults(here, service, plan)
			}
		}
	}
	return problems
}

func (p *Plan) fillIn() {
	p.Purpose = cmp.Or(p.Purpose, "production")
	p.NetworkType = cmp.Or(p.NetworkType, "calico")
	p.MachineImage = cmp.Or(p.MachineImage, "gardenlinux")
	p.ZoneCount = cmp.Or(p.ZoneCount, 3)
	p.Limits = Limits{
		MinNodes: cmp.Or(p.Limits.MinNodes, 1), MaxNodes: cmp.Or(p.Limits.MaxNodes, 300), MaxPools: cmp.Or(p.Limits.MaxPools, 10),
		MinVolumeSizeGi: cmp.Or(p.Limits.MinVolumeSizeGi, 50), MaxVolumeSizeGi: cmp.Or(p.Limits.MaxVolumeSizeGi, 1000),
	}
	p.Bindings.MinSeconds = cmp.Or(p.Bindings.MinSeconds, minTokenSeconds)
	p.Bindings.MaxSeconds = cmp.Or(p.Bindings.MaxSeconds, 30*24*3600)
	p.Bindings.DefaultSeconds = cmp.Or(p.Bindings.DefaultSeconds, min(max(3600, p.Bindings.MinSeconds), p.Bindings.MaxSeconds))

	if p.Defaults == nil {
		p.Defaults = Values{}
	}
	otherwise := func(field model.Field, value json.RawMessage) {
		if _, set := p.Defaults[string(field)]; !set {
			p.Defaults[string(field)] = value
		}
	}
	otherwise(model.FieldMinNodes, encode(min(max(3, p.Limits.MinNodes), p.Limits.MaxNodes)))
	otherwise(model.FieldMaxNodes, encode(min(max(20, p.Limits.MinNodes), p.Limits.MaxNodes)))
	if p.VolumeType != "" {
		otherwise(model.FieldVolumeSize, encode(min(max(80, p.Limits.MinVolumeSizeGi), p.Limits.MaxVolumeSizeGi)))
	}
	if len(p.Regions) > 0 {
		otherwise(model.FieldRegion, encode(p.Regions[0]))
	}
	if len(p.MachineTypes) > 0 {
		otherwise(model.FieldMachineType, encode(p.MachineTypes[0]))
	}
	if version := p.MaintenanceInfo.KubernetesVersion; version != "" {
		otherwise(model.FieldKubernetesVersion, encode(version))
	}
}

func (p *Plan) check(here report) {
	here.at("provider").oneOf(p.Provider, shoot.Providers())
	here.at("purpose").oneOf(p.Purpose, purposes)
	if room := shoot.MaxZones(p.Provider); room > 0 && p.ZoneCount > room {
		here.at("zoneCount").add("must be at most %d on %s", room, p.Provider)
	}
	if (p.Provider == "openstack") != (p.OpenStack != OpenStack{}) {
		here.at("openstack").add("is required for the provider openstack, and for no other")
	}
	for _, needed := range []model.Field{model.FieldRegion, model.FieldMachineType} {
		if p.Defaults[string(needed)] == nil {
			here.at("defaults", string(needed)).add("is required, so that a customer need give no parameter")
		}
	}
	for key, names := range map[string][]string{"regions": p.Regions, "machineTypes": p.MachineTypes} {
		seen := map[string]bool{}
		for i, name := range names {
			here.item(key, i).once(seen, name)
		}
	}
	for i, name := range p.Fixed {
		here.item("fixed", i).oneOf(name, parameterNames())
	}
	for i, version := range p.KubernetesVersions {
		if !versionNumber.MatchString(version) {
			here.item("kubernetesVersions", i).add(`%s must be a version such as "1.35"`, schema.Quote(version))
		}
	}
	if p.Limits.MinNodes > p.Limits.MaxNodes || p.Limits.MinVolumeSizeGi > p.Limits.MaxVolumeSizeGi {
		here.at("limits").add("has a minimum above its maximum")
	}
	if b := p.Bindings; b.MinSeconds < minTokenSeconds || b.DefaultSeconds < b.MinSeconds || b.DefaultSeconds > b.MaxSeconds {
		here.at("bindings").add("needs %d ≤ minSeconds ≤ defaultSeconds ≤ maxSeconds", minTokenSeconds)
	}
	info := p.MaintenanceInfo
	if _, err := semver.StrictNewVersion(info.Version); info.Version != "" && err != nil {
		here.at("maintenanceInfo", "version").add("%s must be a semantic version such as 1.2.0", schema.Quote(info.Version))
	}
	if version := info.KubernetesVersion; version != "" && !versionNumber.MatchString(version) {
		here.at("maintenanceInfo", "kubernetesVersion").add(`%s must be a version such as "1.35"`, schema.Quote(version))
	}
	if _, err := semver.NewVersion(info.MachineImageVersion); info.MachineImageVersion != "" && err != nil {
		here.at("maintenanceInfo", "machineImageVersion").add("%s is not a version", schema.Quote(info.MachineImageVersion))
	}
	if len(info.Description) > maxDescription {
		here.at("maintenanceInfo", "description").add("is longer than %d bytes", maxDescription)
	}
}

func (p *Plan) checkExtensions(plan report) {
	types := map[string]bool{}
	for i, extension := range p.Extensions {
		here := plan.item("extensions", i)
		here.at("type").once(types, extension.Type)
		if extension.Type == model.ACLExtension {
			here.at("type").add("acl is set through the parameter accessControlList, which keeps the broker from being locked out")
		}
		if config := extension.ProviderConfig; config != nil && config[0] != '{' {
			here.at("providerConfig").add("must be an object")
		}
		if extension.ProviderConfigSchema != nil {
			if err := schema.CheckVerbatim(extension.ProviderConfigSchema); err != nil {
				here.at("providerConfigSchema").add("is not usable: %v", err)
			}
		}
	}
}

func (p *Plan) checkUpgrades(plan report, service *Service) {
	var others []string
	for _, other := range service.Plans {
		if other != p {
			others = append(others, other.Name)
		}
	}
	for i, name := range p.Upgrades {
		plan.item("upgrades", i).oneOf(name, others)
		for _, target := range service.Plans {
			if target.Name == name && (target.Provider != p.Provider || target.CloudProfile != p.CloudProfile || target.Account.String() != p.Account.String()) {
				plan.item("upgrades", i).add("a cluster cannot change its provider, cloud profile or account: this plan has %q, %q and %q, but %s has %q, %q and %q",
					p.Provider, p.CloudProfile, p.Account, name, target.Provider, target.CloudProfile, target.Account)
			}
			if target.Name == name && target.Trial != nil && p.Trial == nil {
				plan.item("upgrades", i).add("%s is a trial, and a cluster that does not expire cannot be made to", name)
			}
		}
	}
}

// checkDefaults holds a plan's defaults to the rules for a customer's parameters, as far as those
// go without a cloud profile.
func (c *Catalog) checkDefaults(here report, service *Service, plan *Plan) {
	offer, err := newOffer(c, service, plan, nil)
	if err != nil {
		here.add("%v", err)
		return
	}
	for _, problem := range offer.defaultProblems() {
		here.at("defaults").at(problem.Path...).add("%s", problem.Message)
	}
}
