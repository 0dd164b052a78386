package kubeapi

import (
	"encoding/json"
	"errors"
	"io"
	"mime"
	"net/http"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

const (
	jsonType = "application/json"
	// maxBody is kube-apiserver's limit.
	maxBody = 3 << 20
)

var errNoSuchPath = apierrors.NewGenericServerResponse(http.StatusNotFound, "", schema.GroupResource{}, "", "", 0, false)

// Server serves a set of resources under /api and /apis.
type Server struct {
	stores     map[schema.GroupVersionResource]*Store
	namespaces *Store
}

// NewServer returns a server that has only the given resource for Namespaces.
func NewServer(namespaces *Resource) *Server {
	s := &Server{stores: map[schema.GroupVersionResource]*Store{}}
	s.namespaces = s.Register(namespaces)
	return s
}

// Register adds a resource. It must be called before the server serves.
func (s *Server) Register(resource *Resource) *Store {
	// Versions begin at 1, since a client that sends 0 means "any".
	store := &Store{resource: resource, server: s, version: 1, entries: map[Key]*entry{}, history: newHistory()}
	s.stores[resource.Kind.GroupVersion().WithResource(resource.Plural)] = store
	return store
}

// Namespaces returns the store of Namespaces. Deleting one leaves its objects in place.
func (s *Server) Namespaces() *Store { return s.namespaces }

// request is what a client asks of one store.
type request struct {
	key         Key
	subresource string
	user        string
	dryRun      bool
	body        []byte
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if err := s.serve(w, r); err != nil {
		WriteError(w, err)
	}
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) error {
	store, req := s.route(r.URL.Path)
	if store == nil {
		return errNoSuchPath
	}
	if r.Method == http.MethodGet && req.key.Name == "" {
		return store.listOrWatch(w, r, req.key.Namespace)
	}
	var err error
	req.body, err = readBody(w, r)
	if err != nil {
		return err
	}
	req.user = r.UserAgent()
	req.dryRun = r.URL.Query().Has("dryRun")
	data, err := store.handle(r.Method, req)
	if err != nil {
		return err
	}
	code := http.StatusOK
	if r.Method == http.MethodPost {
		code = http.StatusCreated
	}
	writeJSON(w, code, data)
	return nil
}

// route reads /api/VERSION or /apis/GROUP/VERSION, then [/namespaces/NAME]/PLURAL[/NAME[/SUBRESOURCE]].
func (s *Server) route(path string) (*Store, *request) {
	var gv schema.GroupVersion
	parts := strings.Split(strings.Trim(path, "/"), "/")
	switch {
	case len(parts) > 2 && parts[0] == "api":
		gv, parts = schema.GroupVersion{Version: parts[1]}, parts[2:]
	case len(parts) > 3 && parts[0] == "apis":
		gv, parts = schema.GroupVersion{Group: parts[1], Version: parts[2]}, parts[3:]
	default:
		return nil, nil
	}
	r := &request{}
	if len(parts) > 2 && parts[0] == "namespaces" {
		r.key.Namespace, parts = parts[1], parts[2:]
	}
	store := s.stores[gv.WithResource(parts[0])]
	if store == nil || len(parts) > 3 || (r.key.Namespace != "" && !store.resource.Namespaced) {
		return nil, nil
	}
	parts = append(parts, "", "")
	r.key.Name, r.subresource = parts[1], parts[2]
	return store, r
}

func (s *Store) handle(method string, r *request) ([]byte, error) {
	if action := s.resource.Actions[r.subresource]; action != nil && method == http.MethodPost {
		return s.act(action, r)
	}
	if r.subresource != "" && !slices.Contains(s.resource.Subresources, r.subresource) {
		return nil, errNoSuchPath
	}
	var write func(*request) ([]byte, error)
	named := r.key.Name != ""
	switch {
	case method == http.MethodGet:
		e, err := s.lookup(r.key)
		if err != nil {
			return nil, err
		}
		return e.json, nil
	case method == http.MethodPost && !named:
		write = s.create
	case method == http.MethodPut && named:
		write = s.update
	case method == http.MethodPatch && named:
		write = s.patch
	case method == http.MethodDelete && named && r.subresource == "":
		write = s.delete
	default:
		return nil, apierrors.NewMethodNotSupported(s.resource.GroupResource(), method)
	}
	data, err := write(r)
	if err == nil && !r.dryRun && s.resource.Written != nil {
		s.resource.Written(r.key)
	}
	return data, err
}

func (s *Store) act(action Action, r *request) ([]byte, error) {
	object, err := s.Get(r.key)
	if err != nil {
		return nil, err
	}
	answer, err := action(object, r.body)
	if err != nil {
		return nil, err
	}
	return json.Marshal(answer)
}

func readBody(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, apierrors.NewRequestEntityTooLargeError(err.Error())
	} else if err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	accepted := jsonType
	if r.Method == http.MethodPatch {
		accepted = string(types.MergePatchType)
	}
	sent, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	if sent != "" && sent != accepted && len(body) > 0 {
		return nil, &apierrors.StatusError{ErrStatus: metav1.Status{
			Status:  metav1.StatusFailure,
			Code:    http.StatusUnsupportedMediaType,
			Reason:  metav1.StatusReasonUnsupportedMediaType,
			Message: "the simulated API server cannot read " + sent + "; send " + accepted,
		}}
	}
	return body, nil
}
