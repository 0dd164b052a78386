package drift

import (
	"context"
	"errors"
	"slices"

	"github.com/trellis-broker/trellis/internal/clients/kube"
	"github.com/trellis-broker/trellis/internal/clients/management"
	"github.com/trellis-broker/trellis/internal/model"
)

// maxUncheckedIDs is how many instances an Unchecked names.
const maxUncheckedIDs = 20

// Part is something of a runtime's that is compared beside its Shoot and its Secret.
type Part string

const (
	PartOIDC Part = "oidc"
	// PartKyma is the central Kyma resource.
	PartKyma Part = "kyma"
	// PartCluster is the administrators and the Kyma resource inside the cluster.
	PartCluster Part = "cluster"
)

// Unchecked counts the runtimes of which one part could not be compared, for one reason.
type Unchecked struct {
	Part   Part         `json:"part"`
	Reason model.Reason `json:"reason"`
	// Detail is the cause for the first of them.
	Detail   string `json:"detail"`
	Runtimes int    `json:"runtimes"`
	// InstanceIDs names the first few.
	InstanceIDs []string `json:"instance_ids"`
}

// Gaps collects what could not be compared.
type Gaps []Unchecked

func (g *Gaps) add(part Part, instance *model.Instance, cause error) {
	reason := reasonOf(part, cause)
	at := slices.IndexFunc(*g, func(u Unchecked) bool { return u.Part == part && u.Reason == reason })
	if at < 0 {
		at = len(*g)
		*g = append(*g, Unchecked{Part: part, Reason: reason, Detail: detailOf(cause)})
	}
	gap := &(*g)[at]
	gap.Runtimes++
	if len(gap.InstanceIDs) < maxUncheckedIDs {
		gap.InstanceIDs = append(gap.InstanceIDs, instance.ID)
	}
}

var errNotSampled = errors.New("the report looks into a random sample of the clusters; raise its size with --clusters")

func reasonOf(part Part, cause error) model.Reason {
	outage, unreachable := errors.AsType[*kube.UnreachableError](cause)
	switch {
	case errors.Is(cause, errNotSampled):
		return model.ReasonNotSampled
	case errors.Is(cause, model.ErrHibernated):
		return model.ReasonHibernated
	case errors.Is(cause, context.DeadlineExceeded):
		return model.ReasonTimeout
	case unreachable && outage.Server == management.Name:
		return model.ReasonManagementUnreachable
	case unreachable:
		return model.ReasonGardenUnreachable
	case part == PartOIDC:
		return model.ReasonGardenError
	case part == PartKyma:
		return model.ReasonManagementError
	}
	return model.ReasonClusterError
}

func detailOf(cause error) string {
	if errors.Is(cause, model.ErrHibernated) {
		return "the cluster is hibernated"
	}
	return model.Shorten(cause.Error(), model.MaxDetail)
}
