package workload

import (
	"context"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trellis-broker/trellis/internal/clients/kube"
	"github.com/trellis-broker/trellis/internal/model"
)

// AdministratorsRole is the ClusterRole that administrators get.
const AdministratorsRole = "cluster-admin"

// AdministratorsName returns the name of the ClusterRoleBinding of an instance's administrators.
func AdministratorsName(instance *model.Instance) string {
	return "trellis-administrators-" + instance.ShootName
}

// SetAdministrators gives cluster-admin to exactly these users. They share one role binding that
// changes in one write, so those who stay are never without it.
func (c *Clusters) SetAdministrators(ctx context.Context, instance *model.Instance, users []string) error {
	name := AdministratorsName(instance)
	return c.in(ctx, instance, func(ctx context.Context, s session) error {
		if len(users) == 0 {
			return kube.Remove(ctx, s.rbac.ClusterRoleBindings(), s.runtimeID, name)
		}
		blank := &rbacv1.ClusterRoleBinding{ObjectMeta: metav1.ObjectMeta{Name: name}, RoleRef: clusterRole(AdministratorsRole)}
		return kube.Put(ctx, s.rbac.ClusterRoleBindings(), s.runtimeID, blank, func(binding *rbacv1.ClusterRoleBinding) {
			binding.Subjects = nil
			for _, user := range users {
				binding.Subjects = append(binding.Subjects, rbacv1.Subject{APIGroup: rbacv1.GroupName, Kind: rbacv1.UserKind, Name: user})
			}
		})
	})
}

func clusterRole(name string) rbacv1.RoleRef {
	return rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: name}
}
