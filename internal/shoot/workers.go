package shoot

import (
	"fmt"
	"slices"
	"strings"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/trellis-broker/trellis/internal/label"
	"github.com/trellis-broker/trellis/internal/model"
)

// poolsAnnotation lists the additional pools that Trellis made, so that it never removes one that
// someone added by hand.
const poolsAnnotation = label.Prefix + "pools"

func worker(shoot *gardener.Shoot, name string) *gardener.Worker {
	return find(shoot.Spec.Provider.Workers, func(w gardener.Worker) bool { return w.Name == name })
}

func mainPool(shoot *gardener.Shoot) (*gardener.Worker, error) {
	if main := worker(shoot, model.MainPoolName); main != nil {
		return main, nil
	}
	return nil, fmt.Errorf("the Shoot no longer has the worker pool %s; the operator must put it back", model.MainPoolName)
}

// eachPool visits the workers that stand for a pool of the spec.
func eachPool(shoot *gardener.Shoot, spec model.Spec, visit func(*gardener.Worker, model.Pool)) {
	for _, pool := range append([]model.Pool{spec.MainPool}, spec.Pools...) {
		if w := worker(shoot, pool.Name); w != nil {
			visit(w, pool)
		}
	}
}

func onMainPool(set func(*gardener.Worker, model.Pool)) func(*gardener.Shoot, model.Spec) error {
	return func(shoot *gardener.Shoot, spec model.Spec) error {
		main, err := mainPool(shoot)
		if err == nil {
			set(main, spec.MainPool)
		}
		return err
	}
}

func setMachine(w *gardener.Worker, pool model.Pool) {
	w.Machine.Type = pool.MachineType
	if pool.Architecture != "" {
		w.Machine.Architecture = &pool.Architecture
	}
}

func setVolumeSize(shoot *gardener.Shoot, spec model.Spec) error {
	eachPool(shoot, spec, func(w *gardener.Worker, _ model.Pool) {
		if w.Volume != nil {
			w.Volume.VolumeSize = fmt.Sprintf("%dGi", spec.VolumeSizeGi)
		}
	})
	return nil
}

// setImageVersion leaves a pool alone that maintenance has taken further, or that runs another image.
func setImageVersion(shoot *gardener.Shoot, spec model.Spec) error {
	eachPool(shoot, spec, func(w *gardener.Worker, _ model.Pool) {
		if image := w.Machine.Image; image != nil && image.Name == spec.Image.Name && newer(spec.Image.Version, ptr.Deref(image.Version, "")) {
			image.Version = &spec.Image.Version
		}
	})
	return nil
}

func setZones(shoot *gardener.Shoot, spec model.Spec) error {
	cloud, err := providerFor(spec.Provider)
	if err != nil {
		return err
	}
	if room := cloud.maxZones(); len(spec.Zones) > room {
		return fmt.Errorf("there is no room for zone %s: a cluster on %s has at most %d", spec.Zones[room], spec.Provider, room)
	}
	if main := worker(shoot, model.MainPoolName); main != nil {
		if i := slices.IndexFunc(main.Zones, func(zone string) bool { return !slices.Contains(spec.Zones, zone) }); i >= 0 {
			return irreversible("the zone %s", main.Zones[i])
		}
	}
	if err := cloud.addZones(shoot.Spec.Provider.InfrastructureConfig, spec); err != nil {
		return err
	}
	eachPool(shoot, spec, func(w *gardener.Worker, pool model.Pool) { spread(w, pool, spec.Zones) })
	return nil
}

func spread(w *gardener.Worker, pool model.Pool, zones []string) {
	for _, zone := range zones {
		if !pool.OneZone && !slices.Contains(w.Zones, zone) {
			w.Zones = append(w.Zones, zone)
		}
	}
}

func setPools(shoot *gardener.Shoot, spec model.Spec) error {
	main, err := mainPool(shoot)
	if err != nil {
		return err
	}
	// A new pool runs what the main pool runs now, which maintenance may have moved on.
	pattern, made := main.DeepCopy(), strings.Split(shoot.Annotations[poolsAnnotation], ",")
	var names []string
	for _, pool := range spec.Pools {
		names = append(names, pool.Name)
		w := worker(shoot, pool.Name)
		switch {
		case w != nil && !slices.Contains(made, pool.Name):
			return fmt.Errorf("the cluster has a pool %s that someone added by hand; choose another name", pool.Name)
		case w != nil && pool.OneZone && len(w.Zones) > 1:
			return irreversible("the pool %s with haZones", pool.Name)
		case w == nil:
			shoot.Spec.Provider.Workers = append(shoot.Spec.Provider.Workers, newWorker(pool, spec, pattern.DeepCopy()))
			w = worker(shoot, pool.Name)
		}
		spread(w, pool, spec.Zones)
		setMachine(w, pool)
		w.Minimum, w.Maximum, w.Labels, w.Annotations, w.Taints = pool.Min, pool.Max, pool.Labels, pool.Annotations, nil
		for _, taint := range pool.Taints {
			w.Taints = append(w.Taints, corev1.Taint{Key: taint.Key, Value: taint.Value, Effect: corev1.TaintEffect(taint.Effect)})
		}
	}
	shoot.Spec.Provider.Workers = slices.DeleteFunc(shoot.Spec.Provider.Workers, func(w gardener.Worker) bool {
		return slices.Contains(made, w.Name) && !slices.Contains(names, w.Name)
	})
	annotate(shoot, poolsAnnotation, strings.Join(names, ","))
	return nil
}

func newWorker(pool model.Pool, spec model.Spec, like *gardener.Worker) gardener.Worker {
	zones := spec.Zones
	if pool.OneZone {
		zones = zones[:1]
	}
	return gardener.Worker{Name: pool.Name, Machine: gardener.Machine{Image: like.Machine.Image}, Volume: like.Volume, Zones: slices.Clone(zones)}
}
