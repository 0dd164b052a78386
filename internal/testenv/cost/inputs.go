package cost

import (
	"fmt"
	"strconv"
	"strings"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
)

// Join repeats a format n times, with commas between. Each # in it becomes the index.
func Join(n int, format string) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = strings.ReplaceAll(format, "#", strconv.Itoa(i))
	}
	return strings.Join(parts, ",")
}

// Pools returns parameters with n pools, each of which has the given keys beside its name.
func Pools(n int, keys string) string {
	pools := make([]string, n)
	for i := range pools {
		pools[i] = fmt.Sprintf(`{"name":"p%d",%s}`, i, keys)
	}
	return `{"additionalWorkerNodePools":[` + strings.Join(pools, ",") + `]}`
}

// Widen gives a cloud profile 1,200 machine types with similar names. Every zone lacks a thousand of them.
func Widen(profile *gardener.CloudProfileSpec) {
	var unavailable []string
	for i := 0; len(profile.MachineTypes) < 1200; i++ {
		machine := profile.MachineTypes[0]
		machine.Name = fmt.Sprintf("Standard_NC%04dads_A100_v4", i)
		profile.MachineTypes = append(profile.MachineTypes, machine)
		if i < 1000 {
			unavailable = append(unavailable, machine.Name)
		}
	}
	for _, region := range profile.Regions {
		for i := range region.Zones {
			zone := &region.Zones[i]
			zone.UnavailableMachineTypes = append(zone.UnavailableMachineTypes, unavailable...)
		}
	}
}

// Request is costly parameters for the built-in plan aws on a widened profile.
type Request struct {
	Name, Parameters string
	Accepted         bool
}

// Requests returns the costliest parameters that are known to fit into a request's body.
func Requests() []Request {
	labels := func(n int, value string) string { return `"labels":{` + Join(n, `"k#":`+value) + `}` }
	annotations := `"annotations":{` + Join(100, `"example.com/k#":"`+strings.Repeat("v", 12)+`"`) + `}`
	taints := `"taints":[` + Join(20, `{"key":"example.com/k#","value":"v","effect":"NoSchedule"}`) + `]`
	full := Pools(10, labels(100, `"value"`)+","+annotations+","+taints)
	return []Request{
		{Name: "87,000 issuers", Parameters: `{"oidc":{"list":[` + Join(87_000, `{}`) + `]}}`},
		{Name: "4,900 issuers", Parameters: `{"oidc":{"list":[` + Join(4900, `{}`) + `]}}`},
		{Name: "20,000 labels", Parameters: Pools(1, labels(20_000, `""`))},
		{Name: "4,900 unknown keys", Parameters: `{` + Join(4900, `"zon#":1`) + `}`},
		{Name: "4,900 unknown nulls", Parameters: `{` + Join(4900, `"z#":null`) + `}`},
		{Name: "a name of 250 KiB", Parameters: `{"name":"` + strings.Repeat("<", 250<<10) + `"}`},
		{Name: "a label key of 60 KiB", Parameters: Pools(1, `"labels":{"`+strings.Repeat("k", 60<<10)+`":""}`)},
		{Name: "4,800 large numbers", Parameters: Pools(1, `"taints":[`+Join(20, `[`+Join(240, "1e308")+`,#]`)+`]`)},
		{Name: "1,000 numbers as labels", Parameters: Pools(10, labels(100, "1e308"))},
		{Name: "10 misspelt machine types", Parameters: Pools(10, `"machineType":"4v_001A_sda1234CN_dradnatS"`)},
		{Name: "10 unavailable machine types", Parameters: Pools(10, `"machineType":"Standard_NC0999ads_A100_v4"`)},
		{Name: "10 full pools", Parameters: full, Accepted: true},
		{Name: "the same, padded to 250 KiB", Accepted: true,
			Parameters: strings.Replace(full, "[", "["+strings.Repeat(" ", 250<<10-len(full)), 1)},
	}
}
