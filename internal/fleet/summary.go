package fleet

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"

	"github.com/trellis-broker/trellis/internal/accountpool"
	"github.com/trellis-broker/trellis/internal/label"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/shoot"
)

const (
	// shownConcerns bounds each source of what needs attention.
	shownConcerns = 25
	// overdue is longer than Gardener takes over a cluster when all goes well.
	overdue = time.Hour
)

// Fleet sums up every runtime that is not deleted.
type Fleet struct {
	Runtimes int     `json:"runtimes"`
	States   []Count `json:"states"`
	Plans    []Count `json:"plans"`
	Regions  []Count `json:"regions"`
	Versions []Count `json:"versions"`
	// Troubled counts those that the filter of that name selects. Attention has some of them, and
	// some whose operation is overdue or whose Shoot is unwell.
	Troubled  int       `json:"troubled"`
	Attention []Concern `json:"attention"`
	// Pools is absent while the garden's accounts cannot be watched. Rollouts counts, by state, those that have not ended.
	Pools    []accountpool.Summary      `json:"pools,omitempty"`
	Rollouts map[model.RolloutState]int `json:"rollouts,omitempty"`
	Work     Work                       `json:"work"`
	// GardenOutage says why the garden cannot be reached.
	GardenOutage string `json:"garden_outage,omitempty"`
	Simulated    bool   `json:"simulated"`
}

// Count is how many runtimes have one value.
type Count struct {
	Name     string `json:"name"`
	Runtimes int    `json:"runtimes"`
}

// Concern is a runtime that needs attention, and why.
type Concern struct {
	Runtime Runtime `json:"runtime"`
	Reason  string  `json:"reason"`
}

// Fleet returns the counts, and what needs attention.
func (s *Service) Fleet(ctx context.Context) (fleet Fleet, err error) {
	stats, err := s.Stats(ctx)
	if err != nil {
		return Fleet{}, err
	}
	fleet = Fleet{
		States:   tally(stats, func(g model.RuntimeGroup) string { return string(g.State) }),
		Plans:    tally(stats, func(g model.RuntimeGroup) string { return g.Plan }),
		Regions:  tally(stats, func(g model.RuntimeGroup) string { return g.Region }),
		Versions: tally(stats, func(g model.RuntimeGroup) string { return g.Version }),
		Pools:    s.Pools(stats), Rollouts: stats.Rollouts, Simulated: s.simulated,
	}
	for _, group := range stats.Groups {
		fleet.Runtimes += group.Runtimes
		fleet.Troubled += group.Troubled
	}
	if outage := s.garden.Outage(); outage != nil {
		fleet.GardenOutage = outage.Error()
	}
	if fleet.Work, err = s.Work(ctx); err != nil {
		return Fleet{}, err
	}
	fleet.Attention, err = s.concerns(ctx, stats.At)
	return fleet, err
}

func tally(stats model.FleetStats, by func(model.RuntimeGroup) string) []Count {
	totals, counts := map[string]int{}, []Count{}
	for _, group := range stats.Groups {
		totals[by(group)] += group.Runtimes
	}
	for _, name := range slices.Sorted(maps.Keys(totals)) {
		counts = append(counts, Count{name, totals[name]})
	}
	return counts
}

func (s *Service) concerns(ctx context.Context, now time.Time) ([]Concern, error) {
	instances, err := s.store.Troubled(ctx, shownConcerns)
	if err != nil {
		return nil, err
	}
	old, err := s.store.RunningSince(ctx, now.Add(-overdue), shownConcerns)
	if err != nil {
		return nil, err
	}
	var slow, ailing []string
	for _, op := range old {
		if !op.Resuming && now.Sub(op.LatestStart()) > overdue {
			slow = append(slow, op.RuntimeID)
		}
	}
	s.garden.EachWatched(func(watched *gardener.Shoot) {
		if shoot.HealthProblem(watched) != "" {
			ailing = append(ailing, watched.Labels[label.RuntimeID])
		}
	})
	slices.Sort(ailing)
	others, err := s.store.Runtimes(ctx, slices.Concat(slow, ailing[max(0, len(ailing)-shownConcerns):]))
	instances = append(instances, others...)
	slices.SortFunc(instances, func(a, b *model.Instance) int { return cmp.Compare(b.LatestOperationID, a.LatestOperationID) })
	instances = slices.CompactFunc(instances, func(a, b *model.Instance) bool { return a.RuntimeID == b.RuntimeID })

	concerns := []Concern{}
	for _, instance := range instances {
		runtime := s.runtime(instance)
		if reason := reasonFor(runtime, slices.Contains(slow, instance.RuntimeID)); reason != "" {
			concerns = append(concerns, Concern{runtime, reason})
		}
	}
	return concerns, err
}

func reasonFor(runtime Runtime, slow bool) string {
	if reason := cmp.Or(runtime.Trouble, runtime.Shoot.Problem); reason != "" {
		return reason
	}
	for _, step := range runtime.SkippedSteps {
		if !step.AwaitsWaking() {
			return step.Name + " is owed: " + step.Error
		}
	}
	if slow {
		return "it has been " + string(runtime.State) + " for over an hour"
	}
	return ""
}
