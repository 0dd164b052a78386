package kube

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/metadata"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/pkg/controller/clusterroleaggregation"
	"k8s.io/kubernetes/pkg/controller/namespace"
	"k8s.io/kubernetes/pkg/controller/serviceaccount"
)

// startControllers runs Kubernetes' own controllers for role aggregation, namespace deletion and default
// service accounts. They run in this process, so no cluster needs a kube-controller-manager.
func (s *Server) startControllers(ctx context.Context) error {
	ctx, s.stopControllers = context.WithCancel(context.WithoutCancel(ctx))
	metadataClient, err := metadata.NewForConfig(s.Admin.Config())
	if err != nil {
		return err
	}
	factory := informers.NewSharedInformerFactory(s.Client, 0)
	core := factory.Core().V1()

	roles := clusterroleaggregation.NewClusterRoleAggregation(factory.Rbac().V1().ClusterRoles(), s.Client.RbacV1())
	namespaces := namespace.NewNamespaceController(ctx, s.Client, metadataClient,
		s.Client.Discovery().ServerPreferredNamespacedResources, core.Namespaces(), 0, corev1.FinalizerKubernetes)
	accounts, err := serviceaccount.NewServiceAccountsController(klog.FromContext(ctx),
		core.ServiceAccounts(), core.Namespaces(), s.Client, serviceaccount.DefaultServiceAccountsControllerOptions())
	if err != nil {
		return err
	}

	factory.Start(ctx.Done())
	go roles.Run(ctx, 1)
	go namespaces.Run(ctx, 2)
	go accounts.Run(ctx, 1)
	return nil
}

// rolesAggregated passes once the rules of the ClusterRole view have been aggregated into edit and then into
// admin, which is the last step. It looks for namespaces, which only view's rules mention.
func (s *Server) rolesAggregated(ctx context.Context) error {
	admin, err := s.Client.RbacV1().ClusterRoles().Get(ctx, "admin", metav1.GetOptions{})
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(admin.Rules, func(rule rbacv1.PolicyRule) bool { return slices.Contains(rule.Resources, "namespaces") }) {
		return fmt.Errorf("the ClusterRole %s lacks its aggregated rules", admin.Name)
	}
	return nil
}
