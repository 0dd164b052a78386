package gardentest

import (
	security "github.com/gardener/gardener/pkg/apis/security/v1alpha1"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/trellis-broker/trellis/internal/landscape"
)

// AddAccount makes a CredentialsBinding for AWS with labels such as "hyperscalerType=aws,shared=true".
func (g *Garden) AddAccount(name, labelled string) {
	g.t.Helper()
	set, err := labels.ConvertSelectorToLabelsMap(labelled)
	require.NoError(g.t, err)
	_, err = g.Accounts.Create(g.ctx, &security.CredentialsBinding{
		ObjectMeta:     metav1.ObjectMeta{Name: name, Labels: set},
		Provider:       security.CredentialsBindingProvider{Type: "aws"},
		CredentialsRef: corev1.ObjectReference{APIVersion: "v1", Kind: "Secret", Namespace: landscape.Namespace, Name: "aws"},
	}, metav1.CreateOptions{})
	require.NoError(g.t, err)
}
