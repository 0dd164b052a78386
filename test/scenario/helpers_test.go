package scenario

import (
	"encoding/json"
	"slices"
	"strings"
	"sync"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"

	"github.com/trellis-broker/trellis/internal/testenv/gardentest"
	"github.com/trellis-broker/trellis/test/harness"
)

type status = gardentest.Status

const (
	processing = gardener.LastOperationStateProcessing
	succeeded  = gardener.LastOperationStateSucceeded
	erred      = gardener.LastOperationStateError
	failed     = gardener.LastOperationStateFailed
)

func codes(codes ...gardener.ErrorCode) []gardener.ErrorCode { return codes }

// held asks for the world's instance while the gardenlet looks away, and returns its Shoot's name
// once the broker waits for it.
func held(w *harness.World) string {
	w.Garden.HoldProject()
	w.Accepted(w.Put(w.ID, "aws", ""))
	w.Says(w.ID, "Wait_For_Shoot")
	return w.Garden.ShootOf(w.ID).Name
}

// build lets the gardenlet really build a held Shoot, whatever status a test has written.
func build(w *harness.World, shoot string) {
	w.Garden.SetStatus(shoot, status{State: processing})
	w.Garden.ReleaseProject()
}

// atOnce sends n requests at the same moment.
func atOnce(n int, send func(i int) harness.Reply) []harness.Reply {
	replies, start := make([]harness.Reply, n), make(chan struct{})
	var senders sync.WaitGroup
	for i := range n {
		senders.Go(func() {
			<-start
			replies[i] = send(i)
		})
	}
	close(start)
	senders.Wait()
	return replies
}

func statuses(replies []harness.Reply) (sorted []int) {
	for _, reply := range replies {
		sorted = append(sorted, reply.Status)
	}
	slices.Sort(sorted)
	return sorted
}

// edited replaces text that must be there.
func edited(text, old, replacement string) string {
	if !strings.Contains(text, old) {
		panic("nothing to replace: " + old)
	}
	return strings.ReplaceAll(text, old, replacement)
}

func encoded[T any](value T) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}

// extensionOf returns a Shoot's entry for an extension, which is empty if it has none.
func extensionOf(shoot *gardener.Shoot, extensionType string) gardener.Extension {
	for _, extension := range shoot.Spec.Extensions {
		if extension.Type == extensionType {
			return extension
		}
	}
	return gardener.Extension{}
}
