package kube

import (
	"context"

	authorization "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	authorizationclient "k8s.io/client-go/kubernetes/typed/authorization/v1"
	"k8s.io/client-go/rest"
)

// May runs a SelfSubjectAccessReview for config's user.
func May(ctx context.Context, config *rest.Config, what authorization.ResourceAttributes) (bool, error) {
	client, err := authorizationclient.NewForConfig(config)
	if err != nil {
		return false, err
	}
	review := &authorization.SelfSubjectAccessReview{
		Spec: authorization.SelfSubjectAccessReviewSpec{ResourceAttributes: &what},
	}
	review, err = client.SelfSubjectAccessReviews().Create(ctx, review, metav1.CreateOptions{})
	return err == nil && review.Status.Allowed, err
}
