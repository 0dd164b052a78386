package kubeapi

import "k8s.io/apimachinery/pkg/watch"

// HistoryLength is the number of changes kept for each resource. A watch that has missed more cannot resume.
const HistoryLength = 1000

// event is a node in the linked list of a store's changes. Each watch follows the list at its own pace, so a
// slow watch neither blocks writers nor loses events. Nodes that every watch has passed are garbage-collected.
type event struct {
	happened chan struct{} // closed once the other fields are set
	old, new *entry
	gone     bool
	next     *event
}

func newEvent() *event { return &event{happened: make(chan struct{})} }

// typeFor returns the event's type for a watch with this selector, and false if the watch does not see it. An
// object that starts to match is Added, and one that stops matching is Deleted.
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

// history keeps the latest events. The store's lock protects it.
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
	e.old, e.new = before, after
	e.gone = gone
	e.next = newEvent()
	h.next = e.next
	close(e.happened)

	if h.length < HistoryLength {
		h.length++
		return
	}
	h.compacted = h.oldest.new.version
	h.oldest = h.oldest.next
}

// after returns the event that follows a version, or nil if the history does not go back that far.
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
