package fleet

import (
	"context"
	"slices"
	"strings"

	"github.com/trellis-broker/trellis/internal/adminapi"
	"github.com/trellis-broker/trellis/internal/model"
)

// Platforms returns the platforms that are configured or have runtimes.
func (s *Service) Platforms(ctx context.Context) (adminapi.PlatformList, error) {
	stats, err := s.store.FleetStats(ctx) // not the cached ones, so that a move shows at once
	if err != nil {
		return adminapi.PlatformList{}, err
	}
	list := adminapi.PlatformList{Platforms: []adminapi.Platform{}}
	if problem := s.platforms.Problem(); problem != nil {
		list.Problem = problem.Error()
	}
	for _, platform := range s.platforms.List() {
		view := adminapi.Platform{
			Name: platform.Name, Configured: true, PlatformRegions: platform.Regions,
			Authentication: append([]string{}, platform.Methods...),
		}
		for _, plan := range s.plans.Current().Plans {
			if platform.Sells(plan) && !plan.Retired {
				view.Plans = append(view.Plans, plan.Name)
			}
		}
		list.Platforms = append(list.Platforms, view)
	}
	for _, count := range countBy(stats, func(g model.RuntimeGroup) string { return g.Platform }) {
		i := slices.IndexFunc(list.Platforms, func(p adminapi.Platform) bool { return p.Name == count.Name })
		if i < 0 {
			i = len(list.Platforms)
			list.Platforms = append(list.Platforms, adminapi.Platform{Name: count.Name, Authentication: []string{}})
		}
		list.Platforms[i].Runtimes = count.Runtimes
		list.Platforms[i].Unreported = stats.Unreported[count.Name]
	}
	slices.SortFunc(list.Platforms, func(a, b adminapi.Platform) int { return strings.Compare(a.Name, b.Name) })
	return list, nil
}

// CheckPlatforms returns what is wrong with the platforms' files, and names the platforms that have runtimes but
// no way to authenticate.
func (s *Service) CheckPlatforms(ctx context.Context) (lockedOut []string, problem error) {
	list, _ := s.Platforms(ctx) // the doctor reports on the database by itself
	for _, platform := range list.Platforms {
		if platform.Runtimes > 0 && len(platform.Authentication) == 0 {
			lockedOut = append(lockedOut, platform.Name)
		}
	}
	return lockedOut, s.platforms.Problem()
}
