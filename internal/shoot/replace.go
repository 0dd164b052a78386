package shoot

import (
	"cmp"
	"reflect"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"k8s.io/utils/ptr"
)

// Replacement says why a pool's nodes would be replaced or removed.
type Replacement struct {
	Pool   string `json:"pool"`
	Reason string `json:"reason"`
}

// Replacements returns the pools whose nodes do not survive a change. Gardener rolls a pool for
// another machine, image, disk or minor version of Kubernetes, and not for a patch version.
func Replacements(from, to *gardener.Shoot) (replacements []Replacement) {
	for _, before := range from.Spec.Provider.Workers {
		if reason := replacementReason(from, to, before); reason != "" {
			replacements = append(replacements, Replacement{before.Name, reason})
		}
	}
	return replacements
}

func replacementReason(from, to *gardener.Shoot, before gardener.Worker) string {
	after := worker(to, before.Name)
	if after == nil {
		return "the pool is removed"
	}
	version := func(shoot *gardener.Shoot, pool gardener.Worker) string {
		own := ptr.Deref(pool.Kubernetes, gardener.WorkerKubernetes{}).Version
		return cmp.Or(ptr.Deref(own, ""), shoot.Spec.Kubernetes.Version)
	}
	switch {
	case HibernationEnabled(to) && !HibernationEnabled(from):
		return "hibernation removes all nodes"
	case before.Machine.Type != after.Machine.Type:
		return "the machine type changes"
	case !reflect.DeepEqual(before.Machine.Image, after.Machine.Image):
		return "the machine image changes"
	case !reflect.DeepEqual(before.Volume, after.Volume):
		return "the disk changes"
	case MinorsBehind(version(from, before), version(to, *after)) > 0:
		return "the minor version of Kubernetes changes"
	}
	return ""
}
