package fault

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/gardener/gardener/pkg/api/core/v1beta1/helper"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// clearCheck is how often a delay checks whether its fault has been cleared.
const clearCheck = 100 * time.Millisecond

// Injector applies the stored faults. A garden has only one Injector, so its mutex keeps the counts exact.
type Injector struct {
	store Store
	mu    sync.Mutex
}

// NewInjector needs a client that sees its own writes.
func NewInjector(garden client.Client) *Injector { return &Injector{store: Store{Garden: garden}} }

// Enlist adds a new Shoot to every fault that was added with --next. It is idempotent.
func (i *Injector) Enlist(ctx context.Context, shoot string) error {
	i.mu.Lock()
	defer i.mu.Unlock()
	faults, err := i.store.List(ctx)
	if err != nil {
		return err
	}
	for _, f := range faults {
		if f.enlist(shoot) {
			if err := i.store.save(ctx, f); err != nil {
				return err
			}
		}
	}
	return nil
}

// Strike applies the oldest fault that matches the Shoot and site. It returns nil when the work may go ahead.
func (i *Injector) Strike(ctx context.Context, shoot string, site Site) error {
	f, err := i.take(ctx, shoot, site)
	if f == nil || err != nil {
		return err
	}
	if f.Fail != "" {
		return helper.NewErrorWithCodes(fmt.Errorf("%s made the %s fail with %s", f.ID, site.Part(), f.Fail), f.Fail)
	}
	began := time.Now()
	return wait.PollUntilContextCancel(ctx, clearCheck, false, func(ctx context.Context) (bool, error) {
		err := i.store.Garden.Get(ctx, client.ObjectKey{Namespace: Namespace, Name: f.ID}, &corev1.ConfigMap{})
		return apierrors.IsNotFound(err) || (!f.Hang && time.Since(began) >= f.Slow), client.IgnoreNotFound(err)
	})
}

func (i *Injector) take(ctx context.Context, shoot string, site Site) (*Fault, error) {
	i.mu.Lock()
	defer i.mu.Unlock()
	faults, err := i.store.List(ctx)
	for _, f := range faults {
		if f.strike(shoot, site) {
			return &f, i.store.save(ctx, f)
		}
	}
	return nil, err
}
