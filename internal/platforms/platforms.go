// Package platforms knows the platforms that may call the OSB API: their credentials, plans and platform regions.
package platforms

import (
	"slices"

	"github.com/trellis-broker/trellis/internal/catalog"
)

// Platform is one caller of the OSB API. Its zero value is restricted in nothing.
type Platform struct {
	Name string
	// Plans has the names or ids of the plans that it sells. Nil means all.
	Plans []string
	// Regions are the platform regions that it may name in a request's path. Nil means any.
	Regions []string
	// Methods lists how it can authenticate: basic, oidc or certificate.
	Methods []string
}

// Sells reports whether the platform's catalog has a plan.
func (p Platform) Sells(plan *catalog.ResolvedPlan) bool {
	return p.Plans == nil || slices.Contains(p.Plans, plan.Name) || slices.Contains(p.Plans, plan.ID)
}

// Region returns the platform region of a request whose path has the given one, and whether the platform may use it.
// A path without a region is in the platform's first.
func (p Platform) Region(inPath string) (region string, allowed bool) {
	if inPath == "" && len(p.Regions) > 0 {
		return p.Regions[0], true
	}
	return inPath, inPath == "" || p.Regions == nil || slices.Contains(p.Regions, inPath)
}
