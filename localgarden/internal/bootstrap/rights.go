package bootstrap

import (
	"context"
	"fmt"
	"io/fs"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trellis-broker/trellis/internal/simulator/landscape"
)

// BrokerUser is the user of broker.kubeconfig.
const BrokerUser = "trellis"

// rightsLabel marks the roles and bindings that Rights created, so that it can delete those that the charts
// have dropped.
const rightsLabel = "localgarden/broker-rights"

// Rights grants BrokerUser the roles in files, which is laid out like charts.Rights. It revokes roles from
// earlier runs that are not in files.
func Rights(ctx context.Context, garden client.Client, files fs.FS) error {
	wanted, err := readRights(files)
	if err != nil {
		return err
	}
	if err := Enforce(ctx, garden, wanted...); err != nil {
		return err
	}
	for _, kind := range []string{"RoleBinding", "ClusterRoleBinding", "Role", "ClusterRole"} {
		if err := prune(ctx, garden, kind, wanted); err != nil {
			return fmt.Errorf("remove the broker's former %ss: %w", kind, err)
		}
	}
	return nil
}

// readRights returns each role, followed by its binding.
func readRights(files fs.FS) ([]client.Object, error) {
	decoder := serializer.NewCodecFactory(scheme.Scheme, serializer.EnableStrict).UniversalDeserializer()
	var objects []client.Object
	for _, chart := range []struct{ dir, namespace string }{
		{"trellis-garden/rights", landscape.Namespace},
		{"trellis/rights", landscape.SecretNamespace},
	} {
		err := fs.WalkDir(files, chart.dir, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			data, err := fs.ReadFile(files, path)
			if err != nil {
				return err
			}
			role, err := runtime.Decode(decoder, data)
			if err != nil {
				return fmt.Errorf("%s: %w", path, err)
			}
			granted, err := grant(role, chart.namespace)
			if err != nil {
				return fmt.Errorf("%s: %w", path, err)
			}
			objects = append(objects, granted...)
			return nil
		})
		if err != nil {
			return nil, fmt.Errorf("read the broker's rights: %w", err)
		}
	}
	return objects, nil
}

func grant(object runtime.Object, defaultNamespace string) ([]client.Object, error) {
	broker := []rbacv1.Subject{{APIGroup: rbacv1.GroupName, Kind: rbacv1.UserKind, Name: BrokerUser}}
	switch role := object.(type) {
	case *rbacv1.Role:
		if role.Namespace == "" {
			role.Namespace = defaultNamespace
		}
		metav1.SetMetaDataLabel(&role.ObjectMeta, rightsLabel, "true")
		return []client.Object{role, &rbacv1.RoleBinding{
			TypeMeta:   metav1.TypeMeta{Kind: "RoleBinding"},
			ObjectMeta: role.ObjectMeta,
			RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: role.Kind, Name: role.Name},
			Subjects:   broker,
		}}, nil
	case *rbacv1.ClusterRole:
		metav1.SetMetaDataLabel(&role.ObjectMeta, rightsLabel, "true")
		return []client.Object{role, &rbacv1.ClusterRoleBinding{
			TypeMeta:   metav1.TypeMeta{Kind: "ClusterRoleBinding"},
			ObjectMeta: role.ObjectMeta,
			RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: role.Kind, Name: role.Name},
			Subjects:   broker,
		}}, nil
	default:
		return nil, fmt.Errorf("found a %s, want a Role or ClusterRole", object.GetObjectKind().GroupVersionKind().Kind)
	}
}

func prune(ctx context.Context, garden client.Client, kind string, wanted []client.Object) error {
	var existing metav1.PartialObjectMetadataList
	existing.SetGroupVersionKind(rbacv1.SchemeGroupVersion.WithKind(kind + "List"))
	if err := garden.List(ctx, &existing, client.HasLabels{rightsLabel}); err != nil {
		return err
	}
	for _, object := range existing.Items {
		if slices.ContainsFunc(wanted, func(w client.Object) bool {
			return w.GetObjectKind().GroupVersionKind().Kind == kind && client.ObjectKeyFromObject(w) == client.ObjectKeyFromObject(&object)
		}) {
			continue
		}
		object.SetGroupVersionKind(rbacv1.SchemeGroupVersion.WithKind(kind))
		if err := garden.Delete(ctx, &object); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}
