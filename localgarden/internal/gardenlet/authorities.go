package gardenlet

import (
	"context"
	"errors"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	gardenerutils "github.com/gardener/gardener/pkg/utils/gardener"
	"github.com/gardener/gardener/pkg/utils/secrets"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

// authorityObjects names the two objects from which gardener-apiserver makes a Shoot's kubeconfigs.
func authorityObjects(shoot client.ObjectKey) (*corev1.ConfigMap, *gardener.InternalSecret) {
	beside := func(suffix string) metav1.ObjectMeta {
		return metav1.ObjectMeta{Namespace: shoot.Namespace, Name: gardenerutils.ComputeShootProjectResourceName(shoot.Name, suffix)}
	}
	return &corev1.ConfigMap{ObjectMeta: beside(gardenerutils.ShootProjectConfigMapSuffixCACluster)},
		&gardener.InternalSecret{ObjectMeta: beside(gardenerutils.ShootProjectSecretSuffixCAClient)}
}

func (o *operation) publishAuthorities(ctx context.Context) error {
	c := o.clusters.Find(o.key.Name, o.shoot.UID)
	if c == nil {
		return errors.New("the control plane is ready, but has no keys")
	}
	trusted, signer := c.Keys().ForKubeconfigs()
	serverCA, clientCA := authorityObjects(o.key)
	_, serverErr := controllerutil.CreateOrUpdate(ctx, o.live, serverCA, func() error {
		serverCA.Data = map[string]string{secrets.DataKeyCertificateCA: string(trusted)}
		return nil
	})
	_, clientErr := controllerutil.CreateOrUpdate(ctx, o.live, clientCA, func() error {
		clientCA.Data = map[string][]byte{
			secrets.DataKeyCertificateCA: signer.Cert,
			secrets.DataKeyPrivateKeyCA:  signer.Key,
		}
		return nil
	})
	return errors.Join(serverErr, clientErr)
}

func (g *Gardenlet) withdrawAuthorities(ctx context.Context, shoot client.ObjectKey) error {
	serverCA, clientCA := authorityObjects(shoot)
	return errors.Join(
		client.IgnoreNotFound(g.live.Delete(ctx, serverCA)),
		client.IgnoreNotFound(g.live.Delete(ctx, clientCA)),
	)
}
