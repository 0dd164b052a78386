package steps

import (
	"context"
	"fmt"
	"time"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/trellis-broker/trellis/internal/clients/garden"
	"github.com/trellis-broker/trellis/internal/clients/kube"
	"github.com/trellis-broker/trellis/internal/engine"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/shoot"
)

const (
	// approvalLimit gives an operator a day to confirm a deletion.
	approvalLimit = 24 * time.Hour
	// approvalInterval is how often a waiting deletion looks whether the project still requires that.
	approvalInterval = 30 * time.Second
)

// shootDeletion is one attempt to have the garden accept a Shoot's deletion. Under a project's dual approval,
// whoever confirms a deletion may not send it. The broker then leaves the confirmation to a person.
type shootDeletion struct {
	Deps
	step string
	task *engine.Task
	live *gardener.Shoot
}

// confirm is done once the deletion is confirmed, by the broker or by someone else.
func (d shootDeletion) confirm(ctx context.Context) engine.Result {
	if shoot.DeletionConfirmed(d.live) {
		return engine.Done()
	}
	// While the broker's own confirmation stands, Gardener would ignore a person's. So it does not keep trying.
	if d.waiting() && !d.approvalWaived(ctx) {
		return d.awaitApproval()
	}
	if err := d.Garden.ConfirmDeletion(ctx, d.live); err != nil && !kube.Gone(err) {
		return gardenError(err)
	}
	return engine.Done()
}

func (d shootDeletion) waiting() bool {
	retry, _ := d.task.Instance.Status.Details.PendingRetry(d.step)
	return d.task.Instance.AwaitsApproval() || retry.Reason == model.ReasonApprovalRequired
}

// approvalWaived reports whether the project is known not to require dual approval for the Shoot.
func (d shootDeletion) approvalWaived(ctx context.Context) bool {
	rule, err := d.Garden.DualApproval(ctx)
	if err != nil || rule == nil {
		return err == nil
	}
	if !ptr.Deref(rule.IncludeServiceAccounts, true) && d.Garden.IsServiceAccount(ctx) {
		return true
	}
	selector, err := metav1.LabelSelectorAsSelector(&rule.Selector)
	return err == nil && !selector.Matches(labels.Set(d.live.Labels))
}

// resultOf takes the garden's answer to the delete call. It is done if the garden has accepted that, or has no
// such Shoot. After a lasting refusal it withdraws the broker's confirmation.
func (d shootDeletion) resultOf(ctx context.Context, answer error) engine.Result {
	switch {
	case answer == nil, kube.Gone(answer):
		return engine.Done()
	case garden.NeedsApproval(answer):
		if err := d.Garden.WithdrawConfirmation(ctx, d.live); err != nil {
			return gardenError(err)
		}
		return d.awaitApproval()
	case garden.IsRefusal(answer) && !shoot.DeletionConfirmed(d.live):
		if err := d.Garden.WithdrawConfirmation(ctx, d.live); err != nil {
			d.Logger.Warn("a Shoot that could not be deleted keeps its confirmation", "shoot", d.live.Name, "error", err)
		}
	}
	return gardenError(answer)
}

func (d shootDeletion) awaitApproval() engine.Result {
	message := fmt.Sprintf("the deletion needs a second approval: the operator must annotate the Shoot %s with %s=true",
		d.live.Name, constants.ConfirmationDeletion)
	wait := engine.Wait(model.ReasonApprovalRequired, message, approvalLimit).Every(approvalInterval)
	if d.task.Operation == nil {
		return wait
	}
	return engine.Decide(func(_ context.Context, _ *engine.Tx, instance *model.Instance) (engine.Result, error) {
		instance.WaitForApproval(d.step, message)
		return wait, nil
	})
}
