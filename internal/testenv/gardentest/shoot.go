package gardentest

import (
	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/trellis-broker/trellis/internal/simulator/landscape"
)

// NewShoot returns a small Shoot with a random name, which both gardens admit.
func NewShoot() *gardener.Shoot {
	return &gardener.Shoot{
		ObjectMeta: metav1.ObjectMeta{Namespace: landscape.Namespace, Name: "t-" + rand.String(10)},
		Spec: gardener.ShootSpec{
			CloudProfile:           &gardener.CloudProfileReference{Kind: "CloudProfile", Name: "aws"},
			CredentialsBindingName: new("aws"),
			Region:                 "eu-central-1",
			Kubernetes:             gardener.Kubernetes{Version: "1.35"},
			Networking: &gardener.Networking{
				Type:     new("calico"),
				Nodes:    new("10.250.0.0/16"),
				Pods:     new("10.96.0.0/13"),
				Services: new("10.104.0.0/13"),
			},
			Provider: gardener.Provider{
				Type: "aws",
				Workers: []gardener.Worker{{
					Name:    "cpu-worker-0",
					Machine: gardener.Machine{Type: "m6i.large"},
					Minimum: 1,
					Maximum: 3,
					Volume:  &gardener.Volume{Type: new("gp3"), VolumeSize: "80Gi"},
					Zones:   []string{"eu-central-1a"},
				}},
			},
		},
	}
}
