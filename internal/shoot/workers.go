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

var workerRenderers = []renderer{
	{field: model.FieldMachineType, set: onMainPool(setMachine)},
	{field: model.FieldMinNodes, set: onMainPool(func(w *gardener.Worker, pool model.Pool) { w.Minimum = pool.Min })},
	{field: model.FieldMaxNodes, set: onMainPool(func(w *gardener.Worker, pool model.Pool) { w.Maximum = pool.Max })},
	{field: model.FieldZones, set: setZones},
	{field: model.FieldVolumeSize, set: setVolumeSize},
	{field: model.FieldPools, set: setPools},
	{field: model.FieldImageVersion, set: setImageVersion},
}

func worker(shoot *gardener.Shoot, name string) *gardener.Worker {
	return find(shoot.Spec.Provider.Workers, func(w gardener.Worker) bool { return w.Name == name })
}

func mainPool(shoot *gardener.Shoot) (*gardener.Worker, error) {
	if main := worker(shoot, model.MainPoolName); main != nil {
		return main, nil
	}
	return nil, errorf(ChangedByHand, "the Shoot no longer has the worker pool %s; the operator must put it back",
		model.MainPoolName)
}

// eachPool visits each of the Shoot's workers that is a pool of the spec. It skips those added by hand.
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
		if err != nil {
			return err
		}
		set(main, spec.MainPool)
		return nil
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

// setImageVersion skips a pool that runs another image, or a newer version of this one.
func setImageVersion(shoot *gardener.Shoot, spec model.Spec) error {
	eachPool(shoot, spec, func(w *gardener.Worker, _ model.Pool) {
		if runsImage(w, spec.Image.Name) && newer(spec.Image.Version, ptr.Deref(w.Machine.Image.Version, "")) {
			w.Machine.Image.Version = &spec.Image.Version
		}
	})
	return nil
}

func runsImage(w *gardener.Worker, name string) bool {
	return w.Machine.Image != nil && w.Machine.Image.Name == name
}

func setZones(shoot *gardener.Shoot, spec model.Spec) error {
	cloud, err := providerFor(spec.Provider)
	if err != nil {
		return err
	}
	limit := cloud.maxZones()
	if len(spec.Zones) > limit {
		return errorf(NoRoomForZone, "there is no room for zone %s: a cluster on %s has at most %d",
			spec.Zones[limit], spec.Provider, limit)
	}
	if main := worker(shoot, model.MainPoolName); main != nil {
		for _, zone := range main.Zones {
			if !slices.Contains(spec.Zones, zone) {
				return irreversible("the zone %s", zone)
			}
		}
	}
	if err := cloud.addZones(shoot.Spec.Provider.InfrastructureConfig, spec); err != nil {
		return err
	}
	eachPool(shoot, spec, func(w *gardener.Worker, pool model.Pool) { addWorkerZones(w, pool, spec.Zones) })
	return nil
}

func addWorkerZones(w *gardener.Worker, pool model.Pool, zones []string) {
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
	// A new pool copies the live main pool's image and volume, since maintenance may have updated the image.
	template := main.DeepCopy()
	owned := strings.Split(shoot.Annotations[poolsAnnotation], ",")
	var names []string
	for _, pool := range spec.Pools {
		names = append(names, pool.Name)
		w := worker(shoot, pool.Name)
		switch {
		case w != nil && !slices.Contains(owned, pool.Name):
			return errorf(ChangedByHand,
				"the cluster has a pool %s that someone added by hand; choose another name", pool.Name)
		case w != nil && pool.OneZone && len(w.Zones) > 1:
			return irreversible("the pool %s with haZones", pool.Name)
		case w == nil:
			shoot.Spec.Provider.Workers = append(shoot.Spec.Provider.Workers, newWorker(pool, spec, template.DeepCopy()))
			w = worker(shoot, pool.Name)
		}
		addWorkerZones(w, pool, spec.Zones)
		setMachine(w, pool)
		w.Minimum = pool.Min
		w.Maximum = pool.Max
		w.Labels = pool.Labels
		w.Annotations = pool.Annotations
		w.Taints = nil
		for _, taint := range pool.Taints {
			effect := corev1.TaintEffect(taint.Effect)
			w.Taints = append(w.Taints, corev1.Taint{Key: taint.Key, Value: taint.Value, Effect: effect})
		}
	}
	shoot.Spec.Provider.Workers = slices.DeleteFunc(shoot.Spec.Provider.Workers, func(w gardener.Worker) bool {
		return slices.Contains(owned, w.Name) && !slices.Contains(names, w.Name)
	})
	setAnnotation(shoot, poolsAnnotation, strings.Join(names, ","))
	return nil
}

func newWorker(pool model.Pool, spec model.Spec, template *gardener.Worker) gardener.Worker {
	zones := spec.Zones
	if pool.OneZone {
		zones = zones[:1]
	}
	return gardener.Worker{
		Name:    pool.Name,
		Machine: gardener.Machine{Image: template.Machine.Image},
		Volume:  template.Volume,
		Zones:   slices.Clone(zones),
	}
}
