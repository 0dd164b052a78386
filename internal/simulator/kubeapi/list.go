package kubeapi

import (
	"bufio"
	"cmp"
	"fmt"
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
	s.list(w, selected)
	return nil
}

// list ignores a limit, which the protocol allows.
func (s *Store) list(w http.ResponseWriter, selected selector) {
	entries, version, _ := s.snapshot(selected)
	slices.SortFunc(entries, func(a, b *entry) int {
		return cmp.Or(cmp.Compare(a.key.Namespace, b.key.Namespace), cmp.Compare(a.key.Name, b.key.Name))
	})
	w.Header().Set("Content-Type", jsonType)
	out := bufio.NewWriter(w)
	defer out.Flush()
	fmt.Fprintf(out, `{"kind":"%sList","apiVersion":"%s","metadata":{"resourceVersion":"%d"},"items":[`,
		s.resource.Kind.Kind, s.resource.Kind.GroupVersion(), version)
	separator := ""
	for _, e := range entries {
		fmt.Fprintf(out, "%s%s", separator, e.json)
		separator = ","
	}
	fmt.Fprint(out, "]}")
}
