package kubeapi

import "k8s.io/apimachinery/pkg/watch"

// HistoryLength is how many changes of a resource a watch can have missed and still resume.
const HistoryLength = 1000

// event is a link in the chain of a store's changes. Each watch follows the chain at its own pace,
// so a slow one neither holds up writers nor loses events; links that nobody is on are collected.
type event struct {
	happened chan struct{} // closed once the other fields are set
	old, new *entry
	gone     bool
	next     *event
}

func newEvent() *event { return &event{happened: make(chan struct{})} }

// typeFor says what the event is to a watch, if anything: an object that enters or leaves the
// selection is added or deleted.
func (e *event) typeFor(selected selector) (watch.EventType, bool) {
	was := e.old != nil && selected.matches(e.old)
	is := !e.gone && selected.matches(e.new)
	switch {
	case was && is:
		return watch.Modified, true
	case was:
		return watch.Deleted, true
	default:
		return watch.Added, is
	}
}

// history keeps the end of the chain, under the store's lock.
type history struct {
	oldest    *event
	next      *event // has not happened yet
	length    int
	compacted uint64 // the version of the newest event before oldest
}

func newHistory() history {
	first := newEvent()
	return history{oldest: first, next: first}
}

func (h *history) record(before, after *entry, gone bool) {
	e := h.next
	e.old, e.new, e.gone, e.next = before, after, gone, newEvent()
	h.next = e.next
	close(e.happened)

	if h.length < HistoryLength {
		h.length++
		return
	}
	h.compacted, h.oldest = h.oldest.new.version, h.oldest.next
}

// after returns the event that follows a version, or nil if that is forgotten.
func (h *history) after(version uint64) *event {
	if version < h.compacted {
		return nil
	}
	e := h.oldest
	for e != h.next && e.new.version <= version {
		e = e.next
	}
	return e
}
