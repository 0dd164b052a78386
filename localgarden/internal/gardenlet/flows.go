package gardenlet

import (
	"context"

	"github.com/gardener/gardener/pkg/api/core/v1beta1/helper"
)

// buildFlow creates or reconciles a Shoot. The authorities are published before the wait, so that
// gardener-apiserver has seen them by the time anyone asks it for a kubeconfig.
func buildFlow() []step {
	return []step{
		{"Deploying the control plane", (*operation).deployCluster},
		{"Publishing the certificate authorities", (*operation).publishAuthorities},
		{"Waiting until the Kubernetes API server is available", (*operation).awaitCluster},
	}
}

func deleteFlow() []step {
	return []step{
		{"Deleting the control plane and its data", (*operation).destroyCluster},
		{"Deleting the certificate authorities", (*operation).deleteAuthorities},
	}
}

func (o *operation) deployCluster(ctx context.Context) (err error) {
	deploy := o.clusters.Ensure
	if helper.HibernationIsEnabled(o.shoot) {
		deploy = o.clusters.Hibernate
	}
	o.cluster, err = deploy(ctx, o.key.Name, o.uid)
	return err
}

func (o *operation) awaitCluster(ctx context.Context) error {
	_, err := o.cluster.Await(ctx)
	return err
}

func (o *operation) destroyCluster(ctx context.Context) error {
	return o.clusters.Remove(ctx, o.key.Name)
}

func (o *operation) deleteAuthorities(ctx context.Context) error {
	return o.withdrawAuthorities(ctx, o.key)
}
