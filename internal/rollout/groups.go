package rollout

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/trellis-broker/trellis/internal/drift"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/shoot"
)

// ChangeGroup is the runtimes of one plan in which applying it changes the same paths. Its JSON is public.
type ChangeGroup struct {
	Plan        string        `json:"plan"`
	InstanceIDs []string      `json:"instance_ids"`
	Fields      []model.Field `json:"fields"`
	// Changes has the values of the first runtime. Varying names the paths whose values differ in others.
	Changes       []shoot.Change      `json:"changes,omitempty"`
	Varying       []string            `json:"varying,omitempty"`
	ReplacesNodes bool                `json:"replaces_nodes"`
	Replacements  []shoot.Replacement `json:"replacements,omitempty"`
	LeftAlone     []string            `json:"left_alone,omitempty"`
}

// changeGroups has each group under what its runtimes have in common.
type changeGroups map[string]*ChangeGroup

func (g changeGroups) add(instance *model.Instance, gap *drift.PlanGap) {
	if gap == nil {
		return
	}
	var common strings.Builder
	fmt.Fprintln(&common, instance.PlanID, gap.Fields, gap.Replacements, gap.LeftAlone)
	for _, change := range gap.Changes {
		fmt.Fprintln(&common, change.Path)
	}
	group := g[common.String()]
	if group == nil {
		group = &ChangeGroup{
			Plan: instance.PlanName, Fields: gap.Fields, Changes: gap.Changes, LeftAlone: gap.LeftAlone,
			ReplacesNodes: len(gap.Replacements) > 0, Replacements: gap.Replacements,
		}
		g[common.String()] = group
	}
	group.InstanceIDs = append(group.InstanceIDs, instance.ID)
	for i, change := range gap.Changes {
		first := group.Changes[i]
		same := bytes.Equal(change.From, first.From) && bytes.Equal(change.To, first.To)
		if !same && !slices.Contains(group.Varying, change.Path) {
			group.Varying = append(group.Varying, change.Path)
		}
	}
}

func (g changeGroups) sorted() (groups []ChangeGroup) {
	for _, key := range slices.Sorted(maps.Keys(g)) {
		groups = append(groups, *g[key])
	}
	slices.SortStableFunc(groups, func(a, b ChangeGroup) int { return cmp.Compare(len(b.InstanceIDs), len(a.InstanceIDs)) })
	return groups
}
