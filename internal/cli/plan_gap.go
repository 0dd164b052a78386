package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/trellis-broker/trellis/internal/drift"
	"github.com/trellis-broker/trellis/internal/rollout"
	"github.com/trellis-broker/trellis/internal/shoot"
)

// drawPlanGap says what applying its plan would do to one runtime.
func drawPlanGap(t table, gap *drift.PlanGap) {
	if gap != nil {
		drawChanges(t, gap.Changes, nil)
		drawConsequences(t, gap.Replacements, gap.LeftAlone)
	}
}

func drawChangeGroups(t table, groups []rollout.ChangeGroup) {
	for _, group := range groups {
		names := strings.Join(group.InstanceIDs[:min(len(group.InstanceIDs), shownNames)], ", ")
		t.row()
		t.row(fmt.Sprintf("%s of plan %s (%s%s): %s", counted(len(group.InstanceIDs), "runtime"), group.Plan,
			names, when(len(group.InstanceIDs) > shownNames, ", …"), strings.Join(words(group.Fields), ", ")))
		drawChanges(t, group.Changes, group.Varying)
		drawConsequences(t, group.Replacements, group.LeftAlone)
		if !group.ReplacesNodes {
			t.row("  No node is replaced.")
		}
	}
}

func drawChanges(t table, changes []shoot.Change, varying []string) {
	for _, change := range changes {
		t.row(fmt.Sprintf("  %s: %s → %s%s", change.Path, cmp.Or(string(change.From), "not set"),
			cmp.Or(string(change.To), "not set"), when(slices.Contains(varying, change.Path), " (in the first; others differ)")))
	}
}

func drawConsequences(t table, replacements []shoot.Replacement, leftAlone []string) {
	for _, replacement := range replacements {
		t.row("  The nodes of " + replacement.Pool + " are replaced: " + replacement.Reason)
	}
	if len(leftAlone) > 0 {
		t.row("  Left alone, because a cluster cannot change it: " + strings.Join(leftAlone, ", "))
	}
}
