package steps

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/testenv/gardentest"
)

func TestWhatAnUpdateWritesToTheClustersOwnKymaResource(t *testing.T) {
	const (
		kymas = "/apis/operator.kyma-project.io/v1beta2/namespaces/kyma-system/kymas"
		old   = `{"channel":"regular","modules":[{"name":"a"},{"name":"b"},{"name":"c"}]}`
		// The customer has changed the channel and module a, removed b, and added d.
		edited = `{"channel":"fast","modules":[{"name":"a","channel":"fast"},{"name":"c"},{"name":"d","channel":"fast"}]}`
		// The plan has changed a and b, dropped c, and added d and e.
		changed = `{"channel":"regular","modules":[{"name":"a","customResourcePolicy":"Ignore"},
			{"name":"b","customResourcePolicy":"Ignore"},{"name":"d"},{"name":"e"}]}`
		merged = `{"channel":"fast","modules":[{"name":"a","channel":"fast","customResourcePolicy":"Ignore"},
			{"name":"d","channel":"fast"},{"name":"e"}]}`
		restored = `{"channel":"fast","modules":[{"name":"a","channel":"fast"},{"name":"c"},{"name":"d","channel":"fast"},{"name":"b"}]}`
		defaults = `{"modules":{"default":true}}`
		list     = `{"modules":{"list":[{"name":"a"},{"name":"b"},{"name":"c"}]}}`
	)
	for name, c := range map[string]struct {
		origin                 model.Origin
		parameters, spec, want string
	}{
		"a rollout writes only the difference":      {model.Operator, `{}`, changed, merged},
		"so does a customer's maintenance upgrade":  {model.Platform, defaults, changed, merged},
		"asking for the defaults again adds them":   {model.Platform, defaults, old, restored},
		"a repair leaves the defaults alone":        {model.Operator, defaults, old, edited},
		"a repair restores what the customer lists": {model.Operator, list, old, restored},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t).provision()
			cluster := gardentest.New(t, r.garden.RuntimeConfig(r.instance.ShootName)).Core
			_, err := cluster.Namespaces().Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "kyma-system"}}, metav1.CreateOptions{})
			require.NoError(t, err)
			body := []byte(`{"kind":"Kyma","metadata":{"name":"default"},"spec":` + edited + `}`)
			require.NoError(t, cluster.RESTClient().Post().AbsPath(kymas).Body(body).Do(t.Context()).Error())

			r.instance.Parameters = json.RawMessage(c.parameters)
			require.NoError(t, json.Unmarshal([]byte(old), r.instance.Spec.Kyma))
			r.begin(model.Update, model.FieldModules)
			r.op.Caller.Origin, r.op.Desired.Spec.Kyma = c.origin, &model.Kyma{}
			require.NoError(t, json.Unmarshal([]byte(c.spec), r.op.Desired.Spec.Kyma))
			require.Equal(t, "done ", describe(r.run(syncModules{r.deps})))

			stored, err := cluster.RESTClient().Get().AbsPath(kymas, "default").DoRaw(t.Context())
			require.NoError(t, err)
			var kyma struct{ Spec json.RawMessage }
			require.NoError(t, json.Unmarshal(stored, &kyma))
			assert.JSONEq(t, c.want, string(kyma.Spec))
			assert.Zero(t, r.instance.Status.Details.PendingModules)
		})
	}
}
