package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/trellis-broker/trellis/internal/adminapi"
	"github.com/trellis-broker/trellis/internal/model"
)

// These limits keep a rollout on about one screen, however many runtimes it has.
const (
	shownWaves   = 25
	shownReasons = 10
	shownNames   = 3
)

func drawRollout(t table, r adminapi.RolloutStatus, wide bool) {
	t.field("Rollout", r.ID)
	drawPlan(t, r.Plan)
	t.field("Created", stampAndDistance(&r.CreatedAt)+when(r.CreatedBy != "", ", by "+r.CreatedBy))
	if r.FinishedAt != nil {
		t.field("Ended", stamp(*r.FinishedAt)+", after "+took(r.CreatedAt, *r.FinishedAt))
	}
	t.field("State", joined(": ", string(r.State), r.Reason))
	t.field("Progress", fmt.Sprintf("%s %d%% of %s: %s", gauge(percentEnded(r.Progress)), percentEnded(r.Progress),
		counted(r.Progress.Total(), "runtime"), describeRolloutCounts(r.Progress)))
	t.grid([]string{"WAVE", "RUNTIMES", "PROGRESS", "STATE"}, rowsOf(wavesOf(r.Targets), func(w waves) []string {
		return []string{w.name(), strconv.Itoa(w.Total()), gauge(percentEnded(w.Tally)), describeRolloutCounts(w.Tally)}
	}))
	if wide {
		drawTargets(t, r.Targets)
	} else {
		drawFailures(t, r.Targets)
		drawReasons(t, r.Targets)
	}
	drawNextCommands(t, r.Rollout)
}

func drawPlan(t table, plan model.RolloutPlan) {
	t.field("Upgrade to", describeVersions(plan))
	t.field("Selector", describeSelector(plan.Selector))
	canaries := "canaries"
	if plan.Canaries == 1 {
		canaries = "canary"
	}
	pace := fmt.Sprintf("%d %s, waves of %d, %d at once, a failure budget of %d",
		plan.Canaries, canaries, plan.WaveSize, plan.Parallel, plan.FailureBudget)
	t.field("Pace", pace+when(plan.InMaintenanceWindow, ", in maintenance windows"))
}

func describeVersions(plan model.RolloutPlan) string {
	return joined(" and ", when(plan.KubernetesVersion != "", "Kubernetes "+plan.KubernetesVersion),
		when(plan.ImageVersion != "", "image "+plan.ImageVersion), when(plan.ApplyPlan, "today's plans"))
}

// describeSelector returns the flags that make a selector.
func describeSelector(f model.Filter) string {
	flag := func(name, value string) string {
		return when(value != "", "--"+name+" "+cmp.Or(when(shellWord.MatchString(value), value), strconv.Quote(value)))
	}
	flags := joined(" ",
		flag("platform", f.Platform), flag("tenant", f.Tenant), flag("subaccount", f.Subaccount),
		flag("plan", f.Plan), flag("region", f.Region),
		flag("state", string(f.State)), flag("version", f.Version), flag("shoot", f.Shoot), flag("id", f.ID),
		when(f.Troubled, "--troubled"), when(f.Trial, "--trial"), when(f.BehindPlan, "--behind-plan"),
		when(f.Unreported, "--unreported"))
	return cmp.Or(flags, "--all")
}

func describeRolloutCounts(n model.Tally) string {
	return joined(", ", countIfAny(n.Succeeded, "succeeded"), countIfAny(n.Failed, "failed"),
		countIfAny(n.Skipped, "skipped"), countIfAny(n.Running, "running"), countIfAny(n.Pending, "pending"))
}

// percentEnded is the share of the runtimes that have succeeded, failed or been skipped.
func percentEnded(n model.Tally) int {
	return 100 * (n.Succeeded + n.Failed + n.Skipped) / max(n.Total(), 1)
}

func fromTo(from, to string) string {
	return when(to != "", joined(" -> ", when(from != to, from), to))
}

func waveName(wave int) string {
	return cmp.Or(when(wave == model.CanaryWave, "canary"), strconv.Itoa(wave))
}

// waves is one wave, or several that follow each other.
type waves struct {
	first, last int
	model.Tally
}

func (w waves) name() string {
	return waveName(w.first) + when(w.last != w.first, "-"+waveName(w.last))
}

// wavesOf counts each wave. If there are too many to show, ended waves share a line, and so do pending ones.
func wavesOf(targets []adminapi.RolloutTarget) (lines []waves) {
	tallies := map[int]model.Tally{}
	for _, target := range targets {
		tally := tallies[target.Wave]
		tally.Add(target.State, 1)
		tallies[target.Wave] = tally
	}
	ended := func(n model.Tally) bool { return n.Pending+n.Running == 0 }
	toCome := func(n model.Tally) bool { return n.Pending == n.Total() }
	for _, wave := range slices.Sorted(maps.Keys(tallies)) {
		n := tallies[wave]
		if len(tallies) > shownWaves && len(lines) > 0 {
			line := &lines[len(lines)-1]
			alike := ended(line.Tally) && ended(n) || toCome(line.Tally) && toCome(n)
			if alike && line.first != model.CanaryWave {
				line.last = wave
				line.Pending += n.Pending
				line.Succeeded += n.Succeeded
				line.Failed += n.Failed
				line.Skipped += n.Skipped
				continue
			}
		}
		lines = append(lines, waves{wave, wave, n})
	}
	return lines
}

func drawTargets(t table, targets []adminapi.RolloutTarget) {
	t.grid([]string{"INSTANCE", "WAVE", "STATE", "KUBERNETES", "IMAGE", "OPERATION", "DETAIL"},
		rowsOf(targets, func(target adminapi.RolloutTarget) []string {
			return []string{
				target.InstanceID, waveName(target.Wave), string(target.State),
				fromTo(target.FromKubernetes, target.ToKubernetes),
				fromTo(target.FromImage, target.ToImage), target.OperationID, target.Detail,
			}
		}))
}

func drawFailures(t table, targets []adminapi.RolloutTarget) {
	failed := slices.DeleteFunc(slices.Clone(targets), func(target adminapi.RolloutTarget) bool {
		return target.State != model.TargetFailed
	})
	drawTruncated(t, []string{"FAILED", "WAVE", "OPERATION", "REASON"},
		rowsOf(failed, func(target adminapi.RolloutTarget) []string {
			return []string{target.InstanceID, waveName(target.Wave), target.OperationID, target.Detail}
		}))
}

// drawReasons has a line for those that are running, and one for each reason to wait or be skipped.
func drawReasons(t table, targets []adminapi.RolloutTarget) {
	var rows [][]string
	for _, state := range []model.TargetState{model.TargetRunning, model.TargetPending, model.TargetSkipped} {
		names := map[string][]string{}
		for _, target := range targets {
			if target.State == state && (target.Detail != "" || state == model.TargetRunning) {
				names[target.Detail] = append(names[target.Detail], target.InstanceID)
			}
		}
		for _, reason := range slices.Sorted(maps.Keys(names)) {
			all := names[reason]
			first := strings.Join(all[:min(len(all), shownNames)], ", ")
			instances := joined(" and ", first, countIfAny(len(all)-shownNames, "more"))
			rows = append(rows, []string{string(state), strconv.Itoa(len(all)), reason, instances})
		}
	}
	drawTruncated(t, []string{"STATE", "RUNTIMES", "REASON", "INSTANCES"}, rows)
}

func drawTruncated(t table, header []string, rows [][]string) {
	t.grid(header, rows[:min(len(rows), shownReasons)])
	if len(rows) > shownReasons {
		t.row(fmt.Sprintf("and %d more; -o wide lists every runtime", len(rows)-shownReasons))
	}
}

// drawNextCommands prints the commands that apply to the rollout in its current state.
func drawNextCommands(t table, r adminapi.Rollout) {
	running := r.State == model.RolloutRunning
	paused := r.State == model.RolloutPaused
	halted := r.State == model.RolloutHalted
	if !running && !paused && !halted && !retryable(r) {
		return
	}
	t.row()
	t.field("To follow", when(running, "trellis rollouts get "+r.ID+" --watch"))
	t.field("To retry the failed", when(retryable(r), "trellis rollouts retry "+r.ID+" --wait"))
	t.field("To go on"+when(halted, " without them"),
		when(paused || halted, "trellis rollouts resume "+r.ID+when(paused, " --if-paused")+" --wait"))
	t.field("To give up", when(paused || halted, "trellis rollouts cancel "+r.ID))
}
