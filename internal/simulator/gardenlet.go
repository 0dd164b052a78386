package simulator

import (
	"time"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	"k8s.io/client-go/util/workqueue"

	"github.com/trellis-broker/trellis/internal/simulator/kubeapi"
	"github.com/trellis-broker/trellis/internal/simulator/landscape"
)

// stages is how many steps an operation takes from 0 to 100 %, unless it is done at once.
const stages = 4

// gardenlet moves Shoots through their operations, one write at a time. A waiting Shoot costs only an entry in
// the delaying queue, and no goroutine.
type gardenlet struct {
	shoots, namespaces *kubeapi.Store
	runtimes           *runtimes
	queue              workqueue.TypedDelayingInterface[kubeapi.Key]
	interval           time.Duration // between two reports
	progressStep       int32         // percent from one report to the next

	// Only run's goroutine uses these.
	due       map[kubeapi.Key]time.Time
	scheduled int
}

func newGardenlet(pace time.Duration, runtimes *runtimes) *gardenlet {
	g := &gardenlet{
		runtimes:     runtimes,
		queue:        workqueue.NewTypedDelayingQueue[kubeapi.Key](),
		progressStep: 100,
		due:          map[kubeapi.Key]time.Time{},
	}
	if pace > 0 {
		g.interval = pace / stages
		g.progressStep = 100 / stages
	}
	return g
}

func (g *gardenlet) enqueue(key kubeapi.Key) { g.queue.Add(key) }

// namespaceWritten enqueues every Shoot, in case the project's namespace has just lost its ignore mark.
func (g *gardenlet) namespaceWritten(namespace kubeapi.Key) {
	if namespace.Name == landscape.Namespace && !g.projectIgnored() {
		for _, key := range g.shoots.Keys() {
			g.enqueue(key)
		}
	}
}

func (g *gardenlet) stop() { g.queue.ShutDown() }

func (g *gardenlet) run() {
	for {
		key, stopped := g.queue.Get()
		if stopped || g.queue.ShuttingDown() {
			return
		}
		g.reconcile(key)
		g.queue.Done(key)
	}
}

// reconcile makes the next write that a Shoot needs, if it is due, and requeues the Shoot.
func (g *gardenlet) reconcile(key kubeapi.Key) {
	var next action
	var due time.Time
	err := g.shoots.Modify(key, func(object kubeapi.Object) error {
		shoot := object.(*gardener.Shoot)
		next = nextAction(shoot)
		due = g.due[key]
		if ignored(shoot) || g.projectIgnored() {
			next = actionNone
		}
		if next == actionNone || (next == actionProceed && time.Now().Before(due)) {
			return kubeapi.ErrUnchanged
		}
		g.perform(next, shoot)
		if next != actionRemoveFinalizer { // that one is requeued, to find the Shoot gone
			next = nextAction(shoot)
			due = time.Now().Add(g.interval)
		}
		return nil
	})
	delete(g.due, key)
	switch {
	case err != nil: // Modify fails only if the Shoot is gone
		g.runtimes.forget(key)
	case next == actionProceed:
		g.due[key] = due
		g.queue.AddAfter(key, time.Until(due))
	case next != actionNone:
		g.queue.Add(key)
	}
}

func (g *gardenlet) perform(next action, shoot *gardener.Shoot) {
	switch next {
	case actionSchedule:
		seeds := landscape.Seeds()
		bind(shoot, seeds[g.scheduled%len(seeds)])
		g.scheduled++
	case actionBegin:
		begin(shoot)
	case actionProceed:
		proceed(shoot, g.progressStep, g.runtimes.url(shoot.Name))
	case actionRemoveFinalizer:
		removeFinalizer(shoot)
	}
}

func (g *gardenlet) projectIgnored() bool {
	namespace, err := g.namespaces.Get(kubeapi.Key{Name: landscape.Namespace})
	return err == nil && (ignored(namespace) || isTrue(namespace.GetLabels()[constants.ShootIgnore]))
}

func ignored(object kubeapi.Object) bool {
	return isTrue(object.GetAnnotations()[constants.ShootIgnore])
}
