package console

import (
	"net/http"

	"github.com/trellis-broker/trellis/internal/adminapi"
	"github.com/trellis-broker/trellis/internal/model"
)

// shownTargets bounds each list under the picture, unless all is asked for.
const shownTargets = 20

var rolloutPage = newPage[rolloutView]("rollout")

type rolloutView struct {
	adminapi.Rollout
	Legend []count
	Rows   []row
	// Lists has the runtimes that there is more to say of.
	Lists []targetList
	// Unfolded is set if all was asked for.
	Unfolded bool
}

// targetList is the first of the runtimes that have one mark. More counts the rest.
type targetList struct {
	Title       string
	Mark        mark
	Targets     []adminapi.RolloutTarget
	Total, More int
}

// Open reports whether it may yet begin an upgrade.
func (v rolloutView) Open() bool {
	return v.State != model.RolloutCancelled && v.State != model.RolloutFinished
}

// Retryable reports whether there are failures that can have another turn.
func (v rolloutView) Retryable() bool {
	return v.Progress.Failed > 0 && v.State != model.RolloutCancelled
}

func viewRollout(status adminapi.RolloutStatus, unfolded bool) rolloutView {
	view := rolloutView{Rollout: status.Rollout, Legend: countMarks(status.Targets), Rows: waves(status.Targets), Unfolded: unfolded}
	if !unfolded {
		view.Rows = fold(view.Rows)
	}
	for _, list := range []targetList{{Title: "Failures", Mark: markFailed}, {Title: "Waiting", Mark: markWaiting}, {Title: "Skipped", Mark: markSkipped}} {
		for _, target := range status.Targets {
			if markOf(target) != list.Mark {
				continue
			}
			if list.Total++; unfolded || list.Total <= shownTargets {
				list.Targets = append(list.Targets, target)
			}
		}
		if list.More = list.Total - len(list.Targets); list.Total > 0 {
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
	f := c.frame(r, aimOf(status.Plan)+" rollout").live(rolloutsSection, refresh)
	return rolloutPage.write(w, http.StatusOK, f, viewRollout(status, r.Form.Get("all") == "true"))
}

// rolloutAction makes a handler of a change to a rollout, which then leads back to its page.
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

// resumeRollout accepts failures only from the form that says so: a paused rollout can halt after its page was drawn.
func (c *console) resumeRollout(r request, id string) error {
	return c.Rollouts.Resume(r.Context(), id, r.PostForm.Get("accept") != "true", r.caller())
}

func (c *console) retryRollout(r request, id string) error {
	return c.Rollouts.Retry(r.Context(), id, r.caller())
}

func (c *console) cancelRollout(r request, id string) error {
	return c.Rollouts.Cancel(r.Context(), id, r.PostForm.Get("reason"), r.caller())
}
