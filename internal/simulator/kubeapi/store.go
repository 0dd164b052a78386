package kubeapi

import (
	"bytes"
	"errors"
	"maps"
	"strconv"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/uuid"
)

// ErrUnchanged can be returned by the function given to Modify, to leave the object as it is.
var ErrUnchanged = errors.New("unchanged")

// errRaced says that another write came between reading an object and committing it.
var errRaced = errors.New("raced")

// entry is one version of an object. It never changes, so it is shared without a lock.
type entry struct {
	key     Key
	version uint64
	labels  labels.Set
	json    []byte
}

// Store holds the objects of one resource. Its exported methods are for the server's own
// controllers, and bypass admission.
type Store struct {
	resource *Resource
	server   *Server

	mu      sync.RWMutex
	version uint64
	entries map[Key]*entry
	history history
}

// Get returns a copy of an object.
func (s *Store) Get(key Key) (Object, error) {
	e, err := s.lookup(key)
	if err != nil {
		return nil, err
	}
	return s.resource.decode(e.json)
}

// Keys names every object, in no order.
func (s *Store) Keys() []Key {
	entries, _, _ := s.snapshot(everything)
	keys := make([]Key, len(entries))
	for i, e := range entries {
		keys[i] = e.key
	}
	return keys
}

// Add stores a new object.
func (s *Store) Add(object Object) error {
	setCreationFields(object)
	_, err := s.insert(object, false)
	return err
}

// Restore is Add for an object that keeps its own UID, generation and timestamps.
func (s *Store) Restore(object Object) error {
	_, err := s.insert(object, false)
	return err
}

// Modify changes an object. If another write gets in first, change is called again with the newer object.
func (s *Store) Modify(key Key, change func(Object) error) error {
	_, err := s.replace(key, false, func(current *entry) (Object, error) {
		object, err := s.resource.decode(current.json)
		if err != nil {
			return nil, err
		}
		return object, change(object)
	})
	return err
}

func setCreationFields(object Object) {
	object.SetUID(uuid.NewUUID())
	object.SetCreationTimestamp(metav1.Now())
	object.SetDeletionTimestamp(nil)
	object.SetDeletionGracePeriodSeconds(nil)
	object.SetGeneration(0)
}

func (s *Store) lookup(key Key) (*entry, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if e := s.entries[key]; e != nil {
		return e, nil
	}
	return nil, apierrors.NewNotFound(s.resource.GroupResource(), key.Name)
}

// snapshot returns the selected entries, their version, and the event that will follow them.
func (s *Store) snapshot(selected selector) ([]*entry, uint64, *event) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	var entries []*entry
	for _, e := range s.entries {
		if selected.matches(e) {
			entries = append(entries, e)
		}
	}
	return entries, s.version, s.history.next
}

func (s *Store) insert(object Object, dryRun bool) ([]byte, error) {
	key := Key{Namespace: object.GetNamespace(), Name: object.GetName()}
	exists := apierrors.NewAlreadyExists(s.resource.GroupResource(), key.Name)
	if dryRun {
		if _, err := s.lookup(key); err == nil {
			return nil, exists
		}
		return s.resource.encode(object)
	}
	data, err := s.commit(key, nil, object)
	if errors.Is(err, errRaced) {
		return nil, exists
	}
	return data, err
}

// replace calls next with an object's current version, and stores the result. It retries if another write gets
// in first.
func (s *Store) replace(key Key, dryRun bool, next func(current *entry) (Object, error)) ([]byte, error) {
	for {
		current, err := s.lookup(key)
		if err != nil {
			return nil, err
		}
		object, err := next(current)
		if errors.Is(err, ErrUnchanged) {
			return current.json, nil
		} else if err != nil {
			return nil, err
		}
		data, err := s.resource.encode(object)
		if err != nil || dryRun || bytes.Equal(data, current.json) {
			return data, err
		}
		data, err = s.commit(key, current, object)
		if !errors.Is(err, errRaced) {
			return data, err
		}
	}
}

// commit replaces old with object. An object with a deletion timestamp is removed once it has no finalizer.
func (s *Store) commit(key Key, old *entry, object Object) ([]byte, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.entries[key] != old {
		return nil, errRaced
	}
	object.SetResourceVersion(formatVersion(s.version + 1))
	data, err := s.resource.encode(object)
	if err != nil {
		return nil, err
	}
	s.version++
	e := &entry{key: key, version: s.version, labels: maps.Clone(object.GetLabels()), json: data}
	gone := object.GetDeletionTimestamp() != nil && len(object.GetFinalizers()) == 0
	if gone {
		delete(s.entries, key)
	} else {
		s.entries[key] = e
	}
	s.history.record(old, e, gone)
	return data, nil
}

func formatVersion(version uint64) string { return strconv.FormatUint(version, 10) }
