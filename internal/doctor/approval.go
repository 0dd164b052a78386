package doctor

import (
	"context"

	"github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// approvalRole lets the broker read its Project.
const approvalRole = "trellis-approval"

// deletionApproval warns of a project in which the broker cannot delete a Shoot by itself.
func (c Checker) deletionApproval(ctx context.Context, identity string) Check {
	const name = "deletion approval"
	if identity == "" {
		return skipped(name, "the garden")
	}
	rule, err := c.Garden.DualApproval(ctx)
	switch {
	case apierrors.IsForbidden(err):
		return skipped(name, "the optional role "+approvalRole+", to read the Project")
	case err != nil:
		return skipped(name, "the Project, which cannot be read: "+err.Error())
	case rule == nil:
		return passed(name, "the project requires no second approval to delete a Shoot")
	}
	detail := "the project requires dual approval to delete a Shoot"
	if len(rule.Selector.MatchLabels)+len(rule.Selector.MatchExpressions) > 0 {
		detail += " with the labels " + metav1.FormatLabelSelector(&rule.Selector)
	}
	detail += ", so each deletion waits for a person"
	if !ptr.Deref(rule.IncludeServiceAccounts, true) {
		if c.Garden.IsServiceAccount(ctx) {
			return passed(name, "the project's dual approval for deletion exempts service accounts, such as the broker's")
		}
		detail += ", unless the broker uses a service account"
	}
	return warning(name, detail, "annotate each Shoot whose deletion waits with "+constants.ConfirmationDeletion+"=true; "+
		"or give the broker a service account, and set includeServiceAccounts to false in the Project's dualApprovalForDeletion")
}
