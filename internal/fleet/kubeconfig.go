package fleet

import (
	"cmp"
	"context"
	"time"

	"github.com/trellis-broker/trellis/internal/model"
)

// The bounds of an operator's kubeconfig. Gardener issues none for less, and none can be revoked.
const (
	minKubeconfigSeconds = 600
	maxKubeconfigSeconds = 8 * 3600
)

// KubeconfigRequest asks for a kubeconfig that lasts ten minutes, unless it says otherwise.
type KubeconfigRequest struct {
	ExpirationSeconds int `json:"expiration_seconds,omitempty"`
}

// Kubeconfig is every right in a cluster, for a short time.
type Kubeconfig struct {
	Kubeconfig string    `json:"kubeconfig"`
	ExpiresAt  time.Time `json:"expires_at"`
}

// Renewal is a request for a fresh Secret. It is done once the Secret's written_at is not before AskedAt.
type Renewal struct {
	RuntimeID string    `json:"runtime_id"`
	AskedAt   time.Time `json:"asked_at"`
}

// Kubeconfig has the garden issue one. It is handed over only once that is on record.
func (d *Service) Kubeconfig(ctx context.Context, by model.Caller, id string, request KubeconfigRequest) (Kubeconfig, error) {
	seconds := cmp.Or(request.ExpirationSeconds, minKubeconfigSeconds)
	if seconds < minKubeconfigSeconds || seconds > maxKubeconfigSeconds {
		return Kubeconfig{}, invalid("expiration_seconds must be from %d to %d", minKubeconfigSeconds, maxKubeconfigSeconds)
	}
	instance, err := d.find(ctx, id)
	if err != nil {
		return Kubeconfig{}, err
	}
	if _, err := d.Garden.ShootOf(ctx, instance); err != nil { // its name may be someone else's by now
		return Kubeconfig{}, fromGarden("a kubeconfig", err)
	}
	issued, err := d.Garden.AdminKubeconfig(ctx, instance.ShootName, time.Duration(seconds)*time.Second)
	if err != nil {
		return Kubeconfig{}, fromGarden("a kubeconfig", err)
	}
	if err := d.Lifecycle.Record(ctx, instance, by, model.ActionKubeconfig, "until "+issued.ExpiresAt.UTC().Format(time.RFC3339)); err != nil {
		return Kubeconfig{}, err
	}
	return Kubeconfig{Kubeconfig: string(issued.Data), ExpiresAt: issued.ExpiresAt}, nil
}

// Renew asks for a fresh kubeconfig in a runtime's Secret.
func (d *Service) Renew(ctx context.Context, by model.Caller, id string) (Renewal, error) {
	instance, err := d.find(ctx, id)
	if err != nil {
		return Renewal{}, err
	}
	asked, err := d.Lifecycle.Renew(ctx, instance.RuntimeID, by)
	return Renewal{RuntimeID: instance.RuntimeID, AskedAt: asked}, err
}
