package gardenlet

import (
	"fmt"
	"testing"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestRotationsGoThroughTheirPhases(t *testing.T) {
	// An operation's phases are those of the CAs, the service account key and the etcd key.
	type operation struct{ annotation, during, after string }
	for name, test := range map[string]struct {
		version    string
		operations []operation
	}{
		"the etcd key completes by itself": {"1.34.7", []operation{
			{"rotate-credentials-start", "Preparing/Preparing/Preparing", "Prepared/Prepared/Prepared"},
			{"", "Prepared/Prepared/Completing", "Prepared/Prepared/Completed"},
			{"rotate-credentials-complete", "Completing/Completing/Completed", "Completed/Completed/Completed"},
			{"rotate-ca-start", "Preparing/Completed/Completed", "Prepared/Completed/Completed"},
		}},
		"before 1.34 the etcd key waits": {"1.33.11", []operation{
			{"rotate-etcd-encryption-key-start", "//Preparing", "//Prepared"},
			{"", "//Prepared", "//Prepared"},
			{"rotate-etcd-encryption-key-complete", "//Completing", "//Completed"},
		}},
		"before 1.34 one operation can ask for both halves": {"1.33.11", []operation{
			{"rotate-etcd-encryption-key", "//Preparing", "//Prepared"},
			{"", "//Completing", "//Completed"},
		}},
		"operations combine": {"1.36.5", []operation{
			{"rotate-ca-start;rotate-serviceaccount-key-start", "Preparing/Preparing/", "Prepared/Prepared/"},
			{"rotate-serviceaccount-key-complete", "Prepared/Completing/", "Prepared/Completed/"},
			{"rotate-ca-complete", "Completing/Completed/", "Completed/Completed/"},
		}},
	} {
		t.Run(name, func(t *testing.T) {
			shoot := &gardener.Shoot{Spec: gardener.ShootSpec{Kubernetes: gardener.Kubernetes{Version: test.version}}}
			phases := func() string {
				return fmt.Sprintf("%s/%s/%s", phaseOf(shoot, authorities), phaseOf(shoot, serviceAccountKey), phaseOf(shoot, etcdKey))
			}
			for _, operation := range test.operations {
				shoot.Annotations = map[string]string{constants.GardenerOperation: operation.annotation}
				for range 2 { // the gardenlet may stop before it has removed the annotation
					beginPhases(shoot, metav1.Now())
					assert.Equal(t, operation.during, phases(), operation.annotation)
				}
				endPhases(shoot, metav1.Now())
				assert.Equal(t, operation.after, phases(), operation.annotation)
			}
		})
	}
}
