package gardentest

import (
	"slices"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	security "github.com/gardener/gardener/pkg/apis/security/v1alpha1"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/trellis-broker/trellis/internal/accountpool"
	"github.com/trellis-broker/trellis/internal/simulator/landscape"
)

// AddAccount creates a CredentialsBinding with labels such as "hyperscalerType=aws,shared=true". Its provider
// is the hyperscalerType if the landscape has such a provider, and AWS otherwise.
func (g *Garden) AddAccount(name, labelled string) {
	g.t.Helper()
	set, err := labels.ConvertSelectorToLabelsMap(labelled)
	require.NoError(g.t, err)
	provider := "aws"
	named := func(profile gardener.CloudProfile) bool { return profile.Name == set[accountpool.TypeLabel] }
	if slices.ContainsFunc(landscape.CloudProfiles(), named) {
		provider = set[accountpool.TypeLabel]
	}
	_, err = g.Accounts.Create(g.ctx, &security.CredentialsBinding{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: set},
		Provider:   security.CredentialsBindingProvider{Type: provider},
		CredentialsRef: corev1.ObjectReference{
			APIVersion: "v1", Kind: "Secret", Namespace: landscape.Namespace, Name: provider,
		},
	}, metav1.CreateOptions{})
	require.NoError(g.t, err)
}
