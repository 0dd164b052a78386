package console

import (
	"net/http"

	"github.com/trellis-broker/trellis/internal/adminapi"
	"github.com/trellis-broker/trellis/internal/model"
)

// shownTargets limits each list under the waves, unless ?all=true.
const shownTargets = 20

var rolloutPage = newPage[rolloutView]("rollout")

type rolloutView struct {
	adminapi.Rollout
	Legend []count
	Rows   []row
	// Lists has the failed, waiting and skipped runtimes.
	Lists []targetList
	// Unfolded is true for ?all=true.
	Unfolded bool
}

// targetList is the first of the runtimes that have one mark. More counts the rest.
type targetList struct {
	Title       string
	Mark        mark
	Targets     []adminapi.RolloutTarget
	Total, More int
}

// Open reports whether the rollout may still start an upgrade.
func (v rolloutView) Open() bool {
	return v.State != model.RolloutCancelled && v.State != model.RolloutFinished
}

// Retryable reports whether the rollout has failures that can be retried.
func (v rolloutView) Retryable() bool {
	return v.Progress.Failed > 0 && v.State != model.RolloutCancelled
}

func viewRollout(status adminapi.RolloutStatus, unfolded bool) rolloutView {
	view := rolloutView{
		Rollout: status.Rollout, Legend: countMarks(status.Targets), Rows: waves(status.Targets), Unfolded: unfolded,
	}
	if !unfolded {
		view.Rows = fold(view.Rows)
	}
	lists := []targetList{
		{Title: "Failures", Mark: markFailed},
		{Title: "Waiting", Mark: markWaiting},
		{Title: "Skipped", Mark: markSkipped},
	}
	for _, list := range lists {
		for _, target := range status.Targets {
			if markOf(target) != list.Mark {
				continue
			}
			list.Total++
			if unfolded || list.Total <= shownTargets {
				list.Targets = append(list.Targets, target)
			}
		}
		list.More = list.Total - len(list.Targets)
		if list.Total > 0 {
			view.Lists = append(view.Lists, list)
		}
	}
	return view
}

func rolloutLink(id string) string { return rolloutsSection.Path + "/" + id }

func (c *console) rollout(w http.ResponseWriter, r request) error {
	status, err := c.Fleet.Rollout(r.Context(), r.PathValue("id"))
	if err != nil {
		return err
	}
	refresh := 2
	if status.FinishedAt != nil {
		refresh = 0
	}
	f := c.layout(r, describeVersions(status.Plan)+" rollout").live(rolloutsSection, refresh)
	return rolloutPage.write(w, http.StatusOK, f, viewRollout(status, r.Form.Get("all") == "true"))
}

// rolloutAction returns a handler that changes a rollout and redirects to the rollout's page.
func rolloutAction(change func(r request, id string) error) handler {
	return func(w http.ResponseWriter, r request) error {
		id := r.PathValue("id")
		if err := change(r, id); err != nil {
			return err
		}
		return redirect(w, r, rolloutLink(id))
	}
}

func (c *console) pauseRollout(r request, id string) error {
	return c.Rollouts.Pause(r.Context(), id, "", r.caller())
}

// resumeRollout accepts failures only if the form says so, because a paused rollout may have halted
// since its page was rendered.
func (c *console) resumeRollout(r request, id string) error {
	return c.Rollouts.Resume(r.Context(), id, r.PostForm.Get("accept") != "true", r.caller())
}

func (c *console) retryRollout(r request, id string) error {
	return c.Rollouts.Retry(r.Context(), id, r.caller())
}

func (c *console) cancelRollout(r request, id string) error {
	return c.Rollouts.Cancel(r.Context(), id, r.PostForm.Get("reason"), r.caller())
}
