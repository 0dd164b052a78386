package console

import (
	"fmt"
	"slices"

	"github.com/trellis-broker/trellis/internal/adminapi"
	"github.com/trellis-broker/trellis/internal/model"
)

// A rollout with at most this many runtimes and waves is shown without folding.
const wholeCells, wholeWaves = 400, 12

// mark is the CSS class of a runtime's cell. It is the target's state, except that a pending runtime
// that is held up for a stated reason is marked as waiting.
type mark string

const (
	markSucceeded      = mark(model.TargetSucceeded)
	markRunning        = mark(model.TargetRunning)
	markFailed         = mark(model.TargetFailed)
	markWaiting   mark = "waiting"
	markPending        = mark(model.TargetPending)
	markSkipped        = mark(model.TargetSkipped)
)

func markOf(target adminapi.RolloutTarget) mark {
	if target.State == model.TargetPending && target.Detail != "" {
		return markWaiting
	}
	return mark(target.State)
}

// count is how many runtimes have one mark.
type count struct {
	Mark     mark
	Runtimes int
}

func countMarks(targets []adminapi.RolloutTarget) []count {
	counts := []count{
		{Mark: markSucceeded}, {Mark: markRunning}, {Mark: markFailed}, {Mark: markWaiting}, {Mark: markPending},
		{Mark: markSkipped},
	}
	for _, target := range targets {
		for i := range counts {
			if counts[i].Mark == markOf(target) {
				counts[i].Runtimes++
			}
		}
	}
	return counts
}

// row is one wave, or several that are folded into their counts.
type row struct {
	First, Last int
	Targets     []adminapi.RolloutTarget
}

// Folded reports whether it stands for several waves.
func (r row) Folded() bool { return r.First != r.Last }

// Name says which waves it stands for.
func (r row) Name() string {
	switch {
	case r.Folded():
		return fmt.Sprintf("Waves %d–%d", r.First, r.Last)
	case r.First == model.CanaryWave:
		return "Canaries"
	}
	return fmt.Sprint("Wave ", r.First)
}

// Counts leaves out the marks that none of its runtimes has.
func (r row) Counts() []count {
	return slices.DeleteFunc(countMarks(r.Targets), func(c count) bool { return c.Runtimes == 0 })
}

// Ended counts the runtimes that have succeeded, failed or been skipped.
func (r row) Ended() int { return r.having(markSucceeded, markFailed, markSkipped) }

func (r row) having(marks ...mark) (n int) {
	for _, target := range r.Targets {
		if slices.Contains(marks, markOf(target)) {
			n++
		}
	}
	return n
}

func (r row) done() bool      { return r.having(markSucceeded, markSkipped) == len(r.Targets) }
func (r row) untouched() bool { return r.having(markPending) == len(r.Targets) }

// waves groups targets by wave. They must be in upgrade order.
func waves(targets []adminapi.RolloutTarget) (rows []row) {
	for _, target := range targets {
		if len(rows) == 0 || rows[len(rows)-1].First != target.Wave {
			rows = append(rows, row{First: target.Wave, Last: target.Wave})
		}
		last := &rows[len(rows)-1]
		last.Targets = append(last.Targets, target)
	}
	return rows
}

// fold merges consecutive waves of a large rollout that are all done or all pending. It never merges the
// canaries, a wave that is in progress or has a failure, or the first unfinished wave and its neighbours.
func fold(rows []row) (folded []row) {
	cells := 0
	for _, r := range rows {
		cells += len(r.Targets)
	}
	if cells <= wholeCells && len(rows) <= wholeWaves {
		return rows
	}
	front := slices.IndexFunc(rows, func(r row) bool { return r.Ended() < len(r.Targets) })
	kept := func(i int) bool {
		return rows[i].First == model.CanaryWave || front >= 0 && front-1 <= i && i <= front+1
	}
	for i, r := range rows {
		if i == 0 || kept(i) || kept(i-1) || !alike(rows[i-1], r) {
			folded = append(folded, row{r.First, r.Last, slices.Clone(r.Targets)})
			continue
		}
		run := &folded[len(folded)-1]
		run.Last = r.Last
		run.Targets = append(run.Targets, r.Targets...)
	}
	return folded
}

func alike(a, b row) bool { return a.done() && b.done() || a.untouched() && b.untouched() }
