package kubeapi

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
)

// writeTimeout drops a client that has stopped reading. Otherwise its events would stay in memory for ever.
const writeTimeout = time.Minute

func (s *Store) watch(ctx context.Context, w http.ResponseWriter, selected selector, options metav1.ListOptions) error {
	seconds := options.TimeoutSeconds
	if seconds != nil && *seconds > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Duration(*seconds)*time.Second)
		defer cancel()
	}
	var version uint64
	if options.ResourceVersion != "" {
		var err error
		version, err = strconv.ParseUint(options.ResourceVersion, 10, 64)
		if err != nil {
			return apierrors.NewBadRequest(fmt.Sprintf("invalid resourceVersion %q", options.ResourceVersion))
		}
	}
	w.Header().Set("Content-Type", jsonType)
	out := &watcher{w: w, control: http.NewResponseController(w), resource: s.resource, selected: selected}

	watchList := options.SendInitialEvents != nil && *options.SendInitialEvents
	var next *event
	if watchList || version == 0 {
		var entries []*entry
		entries, version, next = s.snapshot(selected)
		if watchList || options.SendInitialEvents == nil {
			for _, e := range entries {
				out.send(watch.Added, e.json)
			}
		}
		if watchList {
			out.bookmark(version, map[string]string{metav1.InitialEventsAnnotationKey: "true"})
		}
	} else {
		next = s.eventAfter(version)
	}
	if next == nil {
		// Like a real server, send the 410 as an event in a stream whose status is 200.
		_, status := encodeStatus(apierrors.NewResourceExpired(fmt.Sprintf("too old resource version: %d", version)))
		out.send(watch.Error, status)
		return nil
	}

	version = out.follow(ctx, next, version)
	if options.AllowWatchBookmarks {
		out.bookmark(version, nil)
	}
	return nil
}

func (s *Store) eventAfter(version uint64) *event {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.history.after(version)
}

// watcher writes one watch's events. After a failed write it writes no more.
type watcher struct {
	w        http.ResponseWriter
	control  *http.ResponseController
	resource *Resource
	selected selector
	err      error
}

// follow sends events until ctx ends, and returns the version that it reached.
func (w *watcher) follow(ctx context.Context, e *event, version uint64) uint64 {
	for ; w.err == nil && ctx.Err() == nil; e = e.next {
		select {
		case <-e.happened:
		default:
			w.flush() // flush only when caught up, so that a burst of events needs few system calls
			select {
			case <-e.happened:
			case <-ctx.Done():
				return version
			}
		}
		if kind, seen := e.typeFor(w.selected); seen {
			w.send(kind, e.new.json)
		}
		version = e.new.version
	}
	return version
}

func (w *watcher) send(kind watch.EventType, object []byte) {
	if w.err == nil {
		w.err = w.control.SetWriteDeadline(time.Now().Add(writeTimeout))
	}
	if w.err == nil {
		_, w.err = fmt.Fprintf(w.w, "{\"type\":%q,\"object\":%s}\n", kind, object)
	}
}

func (w *watcher) flush() {
	if w.err == nil {
		w.err = w.control.Flush()
	}
	if w.err == nil {
		w.err = w.control.SetWriteDeadline(time.Time{})
	}
}

func (w *watcher) bookmark(version uint64, annotations map[string]string) {
	object := w.resource.New()
	object.SetResourceVersion(formatVersion(version))
	object.SetAnnotations(annotations)
	data, err := w.resource.encode(object)
	if err != nil {
		w.err = err
	}
	w.send(watch.Bookmark, data)
}
