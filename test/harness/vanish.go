package harness

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/trellis-broker/trellis/internal/testenv"
)

// ShootHider makes a garden's proxy deny that a Shoot exists, while the garden keeps it.
type ShootHider struct {
	garden Garden
	proxy  *testenv.Proxy

	mu     sync.Mutex
	hidden map[string]bool
}

// NewShootHider must be called before the broker starts, since it cannot filter a watch that is already open.
func NewShootHider(garden Garden, proxy *testenv.Proxy) *ShootHider {
	h := &ShootHider{garden: garden, proxy: proxy, hidden: map[string]bool{}}
	proxy.RewriteReplies(h.rewriteReply)
	return h
}

// Hide answers requests for a Shoot with 404, leaves it out of lists, and has watches report it as deleted.
// After show, they report it as added.
func (h *ShootHider) Hide(name string) (show func()) {
	lift := h.proxy.Inject(testenv.Fault{Path: "/shoots/" + name, Status: http.StatusNotFound, Object: name})
	h.setHidden(name, true)
	return func() {
		lift()
		h.setHidden(name, false)
	}
}

// setHidden also annotates the Shoot. That gives each watch an event to rewrite, even one that resumes later.
func (h *ShootHider) setHidden(name string, hidden bool) {
	h.mu.Lock()
	h.hidden[name] = hidden
	h.mu.Unlock()
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{"example.com/hidden":"%t"}}}`, hidden)
	_, err := h.garden.Shoots.Patch(h.garden.t.Context(), name, types.MergePatchType, patch, metav1.PatchOptions{})
	if !apierrors.IsNotFound(err) {
		require.NoError(h.garden.t, err)
	}
}

func (h *ShootHider) isHidden(name string) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.hidden[name]
}

// nameOf returns "" for what is not an object with a name, such as a bookmark.
func nameOf(object json.RawMessage) string {
	var named struct{ Metadata struct{ Name string } }
	_ = json.Unmarshal(object, &named)
	return named.Metadata.Name
}

func (h *ShootHider) rewriteReply(reply *http.Response) error {
	request := reply.Request
	if request.Method != http.MethodGet || !strings.HasSuffix(request.URL.Path, "/shoots") || reply.StatusCode != http.StatusOK {
		return nil
	}
	if watching, _ := strconv.ParseBool(request.URL.Query().Get("watch")); watching {
		reply.Body = &filteredWatch{Closer: reply.Body, hider: h, events: json.NewDecoder(reply.Body), missing: map[string]bool{}}
		reply.Header.Del("Content-Length")
		return nil
	}
	var list struct {
		metav1.TypeMeta
		Metadata json.RawMessage   `json:"metadata"`
		Items    []json.RawMessage `json:"items"`
	}
	if err := json.NewDecoder(reply.Body).Decode(&list); err != nil {
		return err
	}
	list.Items = slices.DeleteFunc(list.Items, func(item json.RawMessage) bool { return h.isHidden(nameOf(item)) })
	body, err := json.Marshal(list)
	testenv.SetBody(reply, body)
	return err
}

// filteredWatch is the body of one watch on Shoots.
type filteredWatch struct {
	io.Closer
	hider  *ShootHider
	events *json.Decoder
	// missing names the Shoots that exist, and that this watch's client believes not to.
	missing map[string]bool
	unread  bytes.Buffer
}

type watchEvent struct {
	Type   watch.EventType `json:"type"`
	Object json.RawMessage `json:"object"`
}

func (w *filteredWatch) Read(into []byte) (int, error) {
	for w.unread.Len() == 0 {
		var event watchEvent
		if err := w.events.Decode(&event); err != nil {
			return 0, err
		}
		if !w.rewrite(&event) {
			continue
		}
		if err := json.NewEncoder(&w.unread).Encode(event); err != nil {
			return 0, err
		}
	}
	return w.unread.Read(into)
}

func (w *filteredWatch) rewrite(event *watchEvent) (send bool) {
	name := nameOf(event.Object)
	wasMissing := w.missing[name]
	delete(w.missing, name)
	switch {
	case event.Type == watch.Deleted:
		return !wasMissing
	case w.hider.isHidden(name):
		w.missing[name] = true
		known := !wasMissing && event.Type != watch.Added
		event.Type = watch.Deleted
		return known
	case wasMissing:
		event.Type = watch.Added
	}
	return true
}
