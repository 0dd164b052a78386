// Package kubeapi is a small in-memory Kubernetes API server: enough of the protocol for
// client-go's typed clients, dynamic client and informers. It speaks only JSON, returns lists
// whole, knows only merge patches, and has no authentication or authorization.
package kubeapi

import (
	"encoding/json"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	kubejson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Object is a Kubernetes object.
type Object interface {
	runtime.Object
	metav1.Object
}

// Key names an object within its resource.
type Key = types.NamespacedName

// Resource describes one kind of object. Its functions run without any lock held, so they may
// read the server; Admit may run more than once for a request.
type Resource struct {
	Kind       schema.GroupVersionKind
	Plural     string
	Namespaced bool
	New        func() Object
	// ValidName checks a name. The default asks for a DNS subdomain.
	ValidName apivalidation.ValidateNameFunc
	// NeedsVersion rejects an update without a resourceVersion. All kinds except the built-in ones do that.
	NeedsVersion bool
	// Subresources are other paths to the same object, which Admit tells apart.
	Subresources []string
	// Actions are subresources that answer a POST and store nothing.
	Actions map[string]Action

	// Admit completes and checks a client's write, and sets the generation if the kind has one.
	Admit func(Change) error
	// AdmitDeletion may refuse a client's deletion.
	AdmitDeletion func(object Object, user string) error
	// Written is called after a client has written or deleted an object.
	Written func(Key)
}

// Change is a client's write. Old is nil for a creation.
type Change struct {
	Old, New    Object
	Subresource string
	// User is the client's User-Agent, which stands in for an identity.
	User string
}

// Action answers a request that was posted to a subresource of an object.
type Action func(object Object, body []byte) (runtime.Object, error)

// GroupResource names the resource in errors.
func (r *Resource) GroupResource() schema.GroupResource {
	return schema.GroupResource{Group: r.Kind.Group, Resource: r.Plural}
}

// Decode parses a request's body as an API server does: it is case-sensitive, and ignores unknown fields.
func Decode(data []byte, into runtime.Object) error {
	if err := kubejson.Unmarshal(data, into); err != nil {
		return apierrors.NewBadRequest(err.Error())
	}
	return nil
}

// Invalid turns field errors into a 422. It returns nil if there are none.
func Invalid(object Object, errs ...*field.Error) error {
	if len(errs) == 0 {
		return nil
	}
	return apierrors.NewInvalid(object.GetObjectKind().GroupVersionKind().GroupKind(), object.GetName(), errs)
}

func (r *Resource) decode(data []byte) (Object, error) {
	object := r.New()
	if err := Decode(data, object); err != nil {
		return nil, err
	}
	if kind := object.GetObjectKind().GroupVersionKind().Kind; kind != "" && kind != r.Kind.Kind {
		return nil, apierrors.NewBadRequest(fmt.Sprintf("a %s cannot be handled as a %s", kind, r.Kind.Kind))
	}
	object.GetObjectKind().SetGroupVersionKind(r.Kind)
	return object, nil
}

func (r *Resource) encode(object Object) ([]byte, error) {
	object.GetObjectKind().SetGroupVersionKind(r.Kind)
	return json.Marshal(object)
}

// admit runs the kind's own admission, then the checks of metadata that all kinds share.
func (r *Resource) admit(change Change) error {
	if r.Admit != nil {
		if err := r.Admit(change); err != nil {
			return err
		}
	}
	path := field.NewPath("metadata")
	validName := r.ValidName
	if validName == nil {
		validName = apivalidation.NameIsDNSSubdomain
	}
	errs := apivalidation.ValidateObjectMetaAccessor(change.New, r.Namespaced, validName, path)
	if change.Old != nil {
		errs = append(errs, apivalidation.ValidateObjectMetaAccessorUpdate(change.New, change.Old, path)...)
	}
	return Invalid(change.New, errs...)
}
