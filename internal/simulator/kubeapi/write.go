package kubeapi

import (
	"errors"
	"fmt"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

var errStale = errors.New("the object has been modified; please apply your changes to the latest version and try again")

func (s *Store) create(r *request) ([]byte, error) {
	object, err := s.decodeFor(r.key, r.body)
	if err != nil {
		return nil, err
	}
	if object.GetResourceVersion() != "" {
		return nil, errors.New("resourceVersion should not be set on objects to be created")
	}
	if s.resource.Namespaced {
		if _, err := s.server.Namespaces().lookup(Key{Name: r.key.Namespace}); err != nil {
			return nil, err
		}
	}
	if object.GetName() == "" && object.GetGenerateName() != "" {
		object.SetName(object.GetGenerateName() + rand.String(5))
	}
	r.key.Name = object.GetName()
	setCreationFields(object)
	if err := s.resource.admit(Change{New: object, User: r.user}); err != nil {
		return nil, err
	}
	return s.insert(object, r.dryRun)
}

func (s *Store) update(r *request) ([]byte, error) {
	return s.rewrite(r, func(old Object, _ []byte) (Object, error) {
		object, err := s.decodeFor(r.key, r.body)
		if err != nil {
			return nil, err
		}
		// In an update, a UID is a precondition. In a patch, it is an attempt to change the UID.
		if uid := object.GetUID(); uid != "" {
			return object, s.checkPreconditions(&metav1.Preconditions{UID: &uid}, old)
		}
		return object, nil
	})
}

func (s *Store) patch(r *request) ([]byte, error) {
	return s.rewrite(r, func(_ Object, current []byte) (Object, error) {
		patched, err := jsonpatch.MergePatch(current, r.body)
		if err != nil {
			return nil, apierrors.NewBadRequest(err.Error())
		}
		return s.decodeFor(r.key, patched)
	})
}

// rewrite is the part that update and patch share. wanted returns the object that the client asks for.
func (s *Store) rewrite(r *request, wanted func(old Object, current []byte) (Object, error)) ([]byte, error) {
	return s.replace(r.key, r.dryRun, func(current *entry) (Object, error) {
		old, err := s.resource.decode(current.json)
		if err != nil {
			return nil, err
		}
		object, err := wanted(old, current.json)
		if err != nil {
			return nil, err
		}
		version := object.GetResourceVersion()
		switch {
		case version == "" && s.resource.NeedsVersion:
			return nil, Invalid(old, field.Invalid(field.NewPath("metadata", "resourceVersion"), 0,
				"must be specified for an update"))
		case version != "" && version != old.GetResourceVersion():
			return nil, apierrors.NewConflict(s.resource.GroupResource(), r.key.Name, errStale)
		}
		keepSystemFields(object, old)
		return object, s.resource.admit(Change{Old: old, New: object, Subresource: r.subresource, User: r.user})
	})
}

func keepSystemFields(object, old Object) {
	if object.GetUID() == "" {
		object.SetUID(old.GetUID())
	}
	object.SetResourceVersion(old.GetResourceVersion())
	object.SetGeneration(old.GetGeneration())
	object.SetCreationTimestamp(old.GetCreationTimestamp())
	if old.GetDeletionTimestamp() != nil {
		object.SetDeletionTimestamp(old.GetDeletionTimestamp())
		object.SetDeletionGracePeriodSeconds(old.GetDeletionGracePeriodSeconds())
	}
}

func (s *Store) delete(r *request) ([]byte, error) {
	var options metav1.DeleteOptions
	if len(r.body) > 0 {
		if err := Decode(r.body, &options); err != nil {
			return nil, err
		}
	}
	r.dryRun = r.dryRun || len(options.DryRun) > 0
	return s.replace(r.key, r.dryRun, func(current *entry) (Object, error) {
		object, err := s.resource.decode(current.json)
		if err != nil {
			return nil, err
		}
		if err := s.checkPreconditions(options.Preconditions, object); err != nil {
			return nil, err
		}
		if object.GetDeletionTimestamp() != nil {
			return nil, ErrUnchanged
		}
		if s.resource.AdmitDeletion != nil {
			if err := s.resource.AdmitDeletion(object, r.user); err != nil {
				return nil, err
			}
		}
		object.SetDeletionTimestamp(new(metav1.Now()))
		object.SetDeletionGracePeriodSeconds(new(int64(0)))
		if generation := object.GetGeneration(); generation > 0 {
			object.SetGeneration(generation + 1)
		}
		return object, nil
	})
}

func (s *Store) checkPreconditions(wanted *metav1.Preconditions, object Object) error {
	var err error
	switch {
	case wanted == nil:
		return nil
	case wanted.UID != nil && *wanted.UID != object.GetUID():
		err = fmt.Errorf("precondition failed: UID in precondition: %s, UID in object meta: %s",
			*wanted.UID, object.GetUID())
	case wanted.ResourceVersion != nil && *wanted.ResourceVersion != object.GetResourceVersion():
		err = errStale
	default:
		return nil
	}
	return apierrors.NewConflict(s.resource.GroupResource(), object.GetName(), err)
}

// decodeFor decodes an object, and checks that its name and namespace match the key from the URL.
func (s *Store) decodeFor(key Key, data []byte) (Object, error) {
	object, err := s.resource.decode(data)
	if err != nil {
		return nil, err
	}
	if key.Name != "" && object.GetName() != key.Name {
		return nil, apierrors.NewBadRequest(fmt.Sprintf(
			"the name of the object (%s) does not match the name on the URL (%s)", object.GetName(), key.Name))
	}
	namespace := object.GetNamespace()
	if s.resource.Namespaced && namespace != "" && namespace != key.Namespace {
		return nil, apierrors.NewBadRequest(
			"the namespace of the provided object does not match the namespace sent on the request")
	}
	object.SetNamespace(key.Namespace)
	return object, nil
}
