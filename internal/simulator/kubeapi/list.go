package kubeapi

import (
	"bufio"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func (s *Store) listOrWatch(w http.ResponseWriter, r *http.Request, namespace string) error {
	var options metav1.ListOptions
	if err := metav1.Convert_url_Values_To_v1_ListOptions(new(r.URL.Query()), &options, nil); err != nil {
		return apierrors.NewBadRequest(err.Error())
	}
	selected, err := newSelector(namespace, options)
	if err != nil {
		return err
	}
	if options.Watch {
		return s.watch(r.Context(), w, selected, options)
	}
	return s.list(w, selected, options)
}

// cursor is the content of a continue token. Every page shows the store as it was for the first.
type cursor struct {
	Version uint64
	After   Key
}

func (c cursor) token() string {
	data, _ := json.Marshal(c) // it holds only strings and numbers
	return base64.RawURLEncoding.EncodeToString(data)
}

func parseCursor(token string) (c cursor, err error) {
	data, err := base64.RawURLEncoding.DecodeString(token)
	if err == nil {
		err = json.Unmarshal(data, &c)
	}
	if err != nil {
		return c, apierrors.NewBadRequest("the continue token is not valid: " + err.Error())
	}
	return c, nil
}

func compareKeys(a, b Key) int {
	return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
}

func (s *Store) list(w http.ResponseWriter, selected selector, options metav1.ListOptions) error {
	entries, version, err := s.remaining(selected, options.Continue)
	if err != nil {
		return err
	}
	slices.SortFunc(entries, func(a, b *entry) int { return compareKeys(a.key, b.key) })
	next := ""
	if options.Limit > 0 && int64(len(entries)) > options.Limit {
		entries = entries[:options.Limit]
		next = cursor{Version: version, After: entries[len(entries)-1].key}.token()
	}
	w.Header().Set("Content-Type", jsonType)
	out := bufio.NewWriter(w)
	defer out.Flush()
	fmt.Fprintf(out, `{"kind":"%sList","apiVersion":"%s","metadata":{"resourceVersion":"%d","continue":%q},"items":[`,
		s.resource.Kind.Kind, s.resource.Kind.GroupVersion(), version, next)
	separator := ""
	for _, e := range entries {
		fmt.Fprintf(out, "%s%s", separator, e.json)
		separator = ","
	}
	fmt.Fprint(out, "]}")
	return nil
}

// remaining returns the selected entries that no earlier page has had, and the version of the list.
func (s *Store) remaining(selected selector, token string) (entries []*entry, version uint64, err error) {
	if token == "" {
		entries, version, _ = s.snapshot(selected)
		return entries, version, nil
	}
	from, err := parseCursor(token)
	if err != nil {
		return nil, 0, err
	}
	past, kept := s.entriesAt(from.Version)
	if !kept {
		return nil, 0, apierrors.NewResourceExpired("the continue token is too old; start a new list")
	}
	for key, e := range past {
		if e != nil && compareKeys(key, from.After) > 0 && selected.matches(e) {
			entries = append(entries, e)
		}
	}
	return entries, from.Version, nil
}

// entriesAt undoes the changes since a version, if the history goes back that far. An object that was created
// later is nil.
func (s *Store) entriesAt(version uint64) (past map[Key]*entry, kept bool) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	first := s.history.after(version)
	if first == nil {
		return nil, false
	}
	past = maps.Clone(s.entries)
	undone := map[Key]bool{}
	for e := first; e != s.history.next; e = e.next {
		if key := e.new.key; !undone[key] {
			past[key], undone[key] = e.old, true
		}
	}
	return past, true
}
