package garden

import (
	"context"
	"fmt"
	"strings"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	authenticationclient "k8s.io/client-go/kubernetes/typed/authentication/v1"
)

// ConfirmDeletion sets the annotation without which the garden refuses to delete a Shoot. By itself it deletes nothing.
func (c *Client) ConfirmDeletion(ctx context.Context, shoot *gardener.Shoot) error {
	confirmation := metav1.ObjectMeta{UID: shoot.UID, Annotations: map[string]string{constants.ConfirmationDeletion: "true"}}
	_, err := c.annotate(ctx, shoot.Name, confirmation)
	return err
}

// DeleteShoot deletes the Shoot with this UID, and never a later one with its name.
func (c *Client) DeleteShoot(ctx context.Context, shoot *gardener.Shoot) error {
	options := metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &shoot.UID}}
	return c.do(ctx, func() error { return c.gardener.Shoots(c.namespace).Delete(ctx, shoot.Name, options) })
}

// TryDeleteShoot asks whether the garden would delete a Shoot.
func (c *Client) TryDeleteShoot(ctx context.Context, shoot *gardener.Shoot) error {
	options := metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &shoot.UID}, DryRun: []string{metav1.DryRunAll}}
	return c.do(ctx, func() error { return c.gardener.Shoots(c.namespace).Delete(ctx, shoot.Name, options) })
}

// WithdrawConfirmation undoes ConfirmDeletion.
func (c *Client) WithdrawConfirmation(ctx context.Context, shoot *gardener.Shoot) error {
	patch := fmt.Appendf(nil, `{"metadata":{"uid":%q,"annotations":{%q:null}}}`, shoot.UID, constants.ConfirmationDeletion)
	_, err := c.PatchShoot(ctx, shoot.Name, patch)
	return err
}

// NeedsApproval reports whether the garden has refused a deletion because the broker confirmed it too.
func NeedsApproval(err error) bool { return forbiddenWith(err, "both confirm the deletion and send") }

// DualApproval returns the project's rule on dual approval for deleting Shoots, or nil if it has none.
// It needs the optional right to get the Project.
func (c *Client) DualApproval(ctx context.Context) (*gardener.DualApprovalForDeletion, error) {
	project, err := c.gardener.Projects().Get(ctx, c.project, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	for _, rule := range project.Spec.DualApprovalForDeletion {
		if rule.Resource == "shoots" {
			return &rule, nil
		}
	}
	return nil, nil
}

// IsServiceAccount reports whether the garden says that the broker is one. A project can exempt those from
// dual approval.
func (c *Client) IsServiceAccount(ctx context.Context) bool {
	client, err := authenticationclient.NewForConfig(c.config)
	if err != nil {
		return false
	}
	review, err := client.SelfSubjectReviews().Create(ctx, &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{})
	return err == nil && strings.HasPrefix(review.Status.UserInfo.Username, "system:serviceaccount:")
}
