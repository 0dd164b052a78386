//go:build chaos

package chaos

import (
	"fmt"
	"net/http"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/internal/adminapi"
	"github.com/trellis-broker/trellis/internal/clients/management"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/testenv"
	"github.com/trellis-broker/trellis/test/harness"
)

// An outage lasts longer than Sync_Kubeconfig may retry. The other steps keep their own limits, since they wait
// for Gardener or for a hanging cluster, and that time rightly counts.
const (
	syncLimit    = 6 * time.Second
	outageLength = 9 * time.Second
)

var stepFlags = []string{
	fmt.Sprintf("--step-limit=%s=%s", model.StepSyncKubeconfig, syncLimit),
	fmt.Sprintf("--step-interval=%s=500ms", model.StepSyncKubeconfig),
}

// managementOutage answers with 503 at first, and then cuts connections. The garden stays up.
func (f *replicaSet) managementOutage(victim int) {
	outageBegan, outageEnding, finish := f.stallWitness(victim)
	lift := f.managementProxy.Inject(testenv.Fault{Status: http.StatusServiceUnavailable})
	f.managementProxy.CutWatches()
	outageBegan()
	time.Sleep(outageLength / 2)
	f.managementProxy.Down()
	lift()
	time.Sleep(outageLength / 2)
	outageEnding()
	f.managementProxy.Up()
	finish()
}

func (f *replicaSet) readOnlyDatabase(victim int) {
	outageBegan, outageEnding, finish := f.stallWitness(victim)
	require.NoError(f.t, f.postgres.SetReadOnly(true))
	outageBegan()
	time.Sleep(outageLength)
	outageEnding()
	require.NoError(f.t, f.postgres.SetReadOnly(false))
	finish()
}

// witnessID is an instance that no customer knows. It is being updated throughout each outage.
const witnessID = "witness"

func (f *replicaSet) provisionWitness() {
	broker, body := f.replica(0), harness.TenantBody(witnessID, "aws", `{"kubernetesVersion":"`+rolledOut+`"}`)
	broker.Accepted(broker.Do(http.MethodPut, harness.InstancePath(witnessID)+harness.Async, body))
	broker.Ends(witnessID, "succeeded")
	f.witnessSecret = management.SecretName(broker.Runtime(witnessID).RuntimeID)
}

// stallWitness returns once an update of the witness is retrying Sync_Kubeconfig, because its Secret is refused.
// The Secret is refused once more after the outage. A step's limit is checked only when a run fails, so that
// refusal fails the update if, and only if, the step's clock ran during the outage.
func (f *replicaSet) stallWitness(replica int) (outageBegan, outageEnding, finish func()) {
	broker := f.replica(replica)
	refusal := testenv.Fault{Path: "/secrets/" + f.witnessSecret, Status: http.StatusForbidden}
	lift := f.managementProxy.Inject(refusal)

	var update string
	body := fmt.Sprintf(`{"service_id":%q,"parameters":{"name":%q}}`, harness.ServiceID(), harness.NewID())
	harness.Until(f.t, "the witness's update is accepted", func() bool {
		reply, _ := harness.Try(broker.NewRequest(http.MethodPatch, harness.InstancePath(witnessID)+harness.Async, body))
		update = reply.Operation // the replica may still be recovering from the previous fault
		return reply.Status == http.StatusAccepted
	})
	until := func(what string, holds func(adminapi.Operation) bool) {
		harness.Until(f.t, what, func() bool {
			op, err := broker.Admin().Operation(f.t.Context(), update)
			require.NotEqual(f.t, model.Failed, op.State, "waiting until %s: %+v", what, op)
			return err == nil && holds(op)
		})
	}
	until("the witness's Secret is refused", func(op adminapi.Operation) bool {
		return len(op.Steps) > 0 && op.Steps[len(op.Steps)-1].Reason == model.ReasonManagementError
	})

	var liftLast func()
	outageEnding = func() {
		refusal.Times = 1
		liftLast = f.managementProxy.Inject(refusal)
	}
	finish = func() {
		until("the witness has outlasted the outage", func(op adminapi.Operation) bool { return op.State == model.Succeeded })
		liftLast()
	}
	return lift, outageEnding, finish
}
