package shoot

import (
	"fmt"

	"github.com/gardener/gardener/pkg/api/core/v1beta1/helper"
	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/trellis-broker/trellis/internal/model"
)

// rotation is the latest rotation of one key. The zero value means that there has been none.
type rotation struct {
	phase gardener.CredentialsRotationPhase
	// started is in Unix seconds.
	started int64
}

func newRotation(phase gardener.CredentialsRotationPhase, started *metav1.Time) rotation {
	if started == nil {
		return rotation{phase: phase}
	}
	return rotation{phase: phase, started: started.Unix()}
}

// rotationsOf returns the two rotations that clients of the API server notice.
func rotationsOf(shoot *gardener.Shoot) (ca, signingKey rotation) {
	credentials := shoot.Status.Credentials
	if credentials == nil || credentials.Rotation == nil {
		return ca, signingKey
	}
	if latest := credentials.Rotation.CertificateAuthorities; latest != nil {
		ca = newRotation(latest.Phase, latest.LastInitiationTime)
	}
	if latest := credentials.Rotation.ServiceAccountKey; latest != nil {
		signingKey = newRotation(latest.Phase, latest.LastInitiationTime)
	}
	return ca, signingKey
}

func (r rotation) preparing() bool {
	return r.phase == gardener.RotationPreparing || r.phase == gardener.RotationPreparingWithoutWorkersRollout
}

// issuing dates the key that new credentials rely on. While a rotation prepares, that may still be the old one.
func (r rotation) issuing() int64 {
	if r.preparing() {
		return r.started - 1
	}
	return r.started
}

// oldestValid dates the oldest key that the cluster accepts, or is zero while it also accepts the old one.
func (r rotation) oldestValid() int64 {
	if r.phase == gardener.RotationCompleting || r.phase == gardener.RotationCompleted {
		return r.started
	}
	return 0
}

// RotationState returns a text that changes with each phase of a rotation of the CA or the signing key.
// It is empty for a Shoot that has had none.
func RotationState(shoot *gardener.Shoot) string {
	ca, signingKey := rotationsOf(shoot)
	if ca == (rotation{}) && signingKey == (rotation{}) {
		return ""
	}
	return fmt.Sprintf("%s@%d %s@%d", ca.phase, ca.started, signingKey.phase, signingKey.started)
}

// IssuingKeys returns the keys that credentials rely on if they are issued now.
func IssuingKeys(shoot *gardener.Shoot) model.KeyEpoch {
	ca, signingKey := rotationsOf(shoot)
	return model.KeyEpoch{CA: ca.issuing(), SigningKey: signingKey.issuing()}
}

// OldestValidKeys returns the epoch before which Gardener has dropped the keys, or is dropping them.
func OldestValidKeys(shoot *gardener.Shoot) model.KeyEpoch {
	ca, signingKey := rotationsOf(shoot)
	return model.KeyEpoch{CA: ca.oldestValid(), SigningKey: signingKey.oldestValid()}
}

// HibernationObstacle names the work of Gardener's that must end before it accepts a change from live to
// updated which hibernates the cluster. It returns "" if there is none.
func HibernationObstacle(live, updated *gardener.Shoot) string {
	switch {
	case HibernationEnabled(live) || !HibernationEnabled(updated):
		return ""
	case rotatingKey(live) != "":
		return "the rotation of the cluster's " + rotatingKey(live)
	case reencrypting(live):
		return "the change to the cluster's encrypted resources"
	}
	return ""
}

// rotatingKey names a key whose rotation is in a phase that forbids hibernation, or returns "".
func rotatingKey(shoot *gardener.Shoot) string {
	_, signingKey := rotationsOf(shoot)
	etcd := helper.GetShootETCDEncryptionKeyRotationPhase(shoot.Status.Credentials)
	switch {
	case etcd == gardener.RotationPreparing || etcd == gardener.RotationCompleting:
		return "etcd encryption key"
	case signingKey.preparing() || signingKey.phase == gardener.RotationCompleting:
		return "service account key"
	}
	return ""
}

func reencrypting(shoot *gardener.Shoot) bool {
	wanted, actual := sets.New[schema.GroupResource](), sets.New[schema.GroupResource]()
	if server := shoot.Spec.Kubernetes.KubeAPIServer; server != nil && server.EncryptionConfig != nil {
		for _, resource := range server.EncryptionConfig.Resources {
			wanted.Insert(schema.ParseGroupResource(resource))
		}
	}
	if credentials := shoot.Status.Credentials; credentials != nil && credentials.EncryptionAtRest != nil {
		for _, resource := range credentials.EncryptionAtRest.Resources {
			actual.Insert(schema.ParseGroupResource(resource))
		}
	}
	return !wanted.Equal(actual)
}
