package model

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestThePhaseDuringAndAfterAnOperation(t *testing.T) {
	for _, c := range []struct {
		kind                       Kind
		running, succeeded, failed Phase
	}{
		{Provision, PhaseProvisioning, PhaseReady, PhaseFailed},
		{Update, PhaseUpdating, PhaseReady, PhaseReady},
		{Migrate, PhaseMigrating, PhaseReady, PhaseReady},
		{Deprovision, PhaseDeprovisioning, PhaseDeleted, PhaseReady},
	} {
		t.Run(string(c.kind), func(t *testing.T) {
			i := provisioned()
			if c.kind == Provision {
				i = NewInstance("id", start)
			}
			op := begin(i, c.kind)
			assert.Equal(t, c.running, i.Status.Phase)

			i.Fail(op, "ERR_INFRA_RESOURCES_DEPLETED", "no capacity", start)
			assert.Equal(t, c.failed, i.Status.Phase)
			assert.Equal(t, &LastError{"ERR_INFRA_RESOURCES_DEPLETED", "Some_Step", OwnerCloud, "no capacity"}, i.Status.LastError)
			assert.Equal(t, "Some_Step: no capacity", op.Error)

			i.Retry(op)
			assert.Equal(t, c.running, i.Status.Phase)
			assert.Nil(t, i.Status.LastError)

			i.Succeed(op, start)
			assert.Equal(t, c.succeeded, i.Status.Phase)
			assert.Empty(t, i.Listing.Trouble)
		})
	}
}

func TestAnOperationThatIsEndedFromOutsideSaysSo(t *testing.T) {
	i := provisioned()
	cancelled := begin(i, Update)
	i.Cancel(cancelled, "cancelled by the operator", start)
	assert.Equal(t, ReasonCancelled, cancelled.Reason())
	assert.Equal(t, StepAbandoned, cancelled.Current().State)
	assert.Equal(t, "Some_Step", i.Status.LastError.Step)

	superseded := begin(i, Update)
	i.Supersede(superseded, Deprovision, start)
	assert.Equal(t, ReasonSuperseded, superseded.Reason())
}

func TestAnOperatorsUpdateChangesOnlyTheSpecAndKeepsItsProtection(t *testing.T) {
	i := provisioned()
	op := &Operation{Kind: Update, Caller: Caller{Origin: Operator}, Desired: Config{PlanName: "other", Spec: Spec{KubernetesVersion: "1.35"}}}
	polled, want := i.PlatformOperationID, i.Config
	i.Begin(op, start)
	i.Spec.DeletionProtection = true // by the customer, meanwhile
	i.Succeed(op, start)
	want.Spec = Spec{KubernetesVersion: "1.35", DeletionProtection: true}
	assert.Equal(t, want, i.Config)
	assert.Equal(t, polled, i.PlatformOperationID)
}

func TestAnUpdateAppliedAtOnceLeavesAnOperatorsOperationRunning(t *testing.T) {
	i := provisioned()
	migration := &Operation{Kind: Migrate, Caller: Caller{Origin: Operator}}
	i.Begin(migration, start)
	update := &Operation{Kind: Update, Caller: Caller{Origin: Platform}, Desired: Config{Spec: Spec{DeletionProtection: true}}}
	i.ApplyAtOnce(update, start)
	assert.Equal(t, Succeeded, update.State)
	assert.True(t, i.Spec.DeletionProtection)
	assert.Equal(t, PhaseMigrating, i.Status.Phase)
	assert.Equal(t, []string{migration.ID, update.ID}, []string{i.LatestOperationID, i.PlatformOperationID})
}

func TestDerivedConditions(t *testing.T) {
	failUpdate := func(i *Instance) {
		op := begin(i, Update)
		i.MarkDirty([]Field{"name"})
		i.Fail(op, ReasonTimeout, "late", start)
	}
	failRenewal := func(i *Instance) { i.AddPendingRetry(StepSyncKubeconfig, ReasonManagementError, "no", start) }
	for _, c := range []struct {
		condition ConditionType
		change    func(*Instance)
		minute    int
		want      string
	}{
		{ConditionProvisioned, func(*Instance) {}, 0, "True Provisioned"},
		{ConditionSuspended, func(i *Instance) { i.Suspended = true }, 0, "True Suspended"},
		{ConditionExpired, func(i *Instance) { i.Trial.RunUntil(start, time.Hour); i.Trial.Expire(start) }, 0, "True Expired"},
		{ConditionKubeconfigCurrent, func(*Instance) {}, 99, "True KubeconfigValid"},
		{ConditionKubeconfigCurrent, func(*Instance) {}, 100, "False KubeconfigExpired"},
		{ConditionKubeconfigCurrent, failRenewal, 0, "False ManagementClusterError"},
		{ConditionKubeconfigCurrent, func(i *Instance) { i.ObserveShoot(absent, start) }, 0, "False NoKubeconfig"},
		{ConditionUpToDate, func(*Instance) {}, 0, "True UpToDate"},
		{ConditionUpToDate, func(i *Instance) { begin(i, Update) }, 0, "False NotApplied"},
		{ConditionUpToDate, failUpdate, 0, "False UpdateIncomplete"},
		{ConditionUpToDate, failRenewal, 0, "False RetryPending"},
	} {
		i := provisioned()
		c.change(i)
		assert.Equal(t, c.want, summary(i, c.condition, minute(c.minute)), c.condition)
	}
}

func TestATrialThatExpiresLateKeepsItsGracePeriod(t *testing.T) {
	var trial TrialExpiry
	trial.RunUntil(minute(10), time.Hour)
	trial.Expire(minute(500))
	assert.Equal(t, minute(560), *trial.DeletesAt)

	trial.RunUntil(minute(20), time.Hour)
	assert.False(t, trial.Expired)
	assert.Equal(t, minute(560), *trial.DeletesAt, "the customer has been told that date")
}

func TestEveryReasonIsDeclaredOnce(t *testing.T) {
	seen := map[Reason]bool{}
	for _, info := range Reasons() {
		assert.False(t, seen[info.Reason], info.Reason)
		assert.NotEmpty(t, info.Meaning, info.Reason)
		seen[info.Reason] = true
	}
}
