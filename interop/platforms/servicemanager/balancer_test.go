package servicemanager

import (
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/trellis-broker/trellis/internal/testenv"
	"github.com/trellis-broker/trellis/interop/platforms/rig"
)

// probePeriod is longer than Service Manager's polling interval, so polls reach a replica that has turned unready.
const probePeriod = time.Second

// balancer acts like a Kubernetes Service. It sends new connections to the oldest replica that was ready at the last
// probe, leaves open connections where they are, and retries nothing.
type balancer struct {
	front *testenv.Switch

	mu       sync.Mutex
	replicas []*rig.Replica
}

func newBalancer(t *testing.T, replicas ...*rig.Replica) *balancer {
	b := &balancer{front: testenv.NewSwitch(t, replicas[0].Address()), replicas: replicas}
	go func() {
		for {
			select {
			case <-t.Context().Done():
				return
			case <-time.After(probePeriod):
				b.probe()
			}
		}
	}()
	return b
}

func (b *balancer) url() string { return "http://" + b.front.Address() }

func (b *balancer) add(replica *rig.Replica) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.replicas = append(b.replicas, replica)
}

func (b *balancer) probe() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if i := slices.IndexFunc(b.replicas, isReady); i >= 0 {
		b.front.PointAt(b.replicas[i].Address())
	}
}

func isReady(replica *rig.Replica) bool {
	response, err := http.Get(replica.AdminURL + "/readyz")
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}
