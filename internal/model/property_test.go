package model_test

import (
	"cmp"
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/testenv"
)

// machine applies transitions to an instance in any order that the use cases and the engine allow.
type machine struct {
	instance *model.Instance
	op       *model.Operation
	now      time.Time
}

var observations = []model.ShootObservation{
	{}, {Unlabelled: true}, {UID: "a"}, {UID: "a", Deleting: true}, {UID: "b"}, {UID: "b", Deleting: true},
}

func (m *machine) begin(kind model.Kind) {
	if m.instance.Busy() && m.op != nil {
		m.instance.Supersede(m.op, kind, m.now)
	}
	m.op = &model.Operation{Kind: kind, Caller: model.Caller{Origin: model.Platform}, UpdateMask: []model.Field{"name"}}
	m.instance.Begin(m.op, m.now)
}

// actions returns what can happen next.
func (m *machine) actions(t *rapid.T) (actions []func()) {
	i := m.instance
	allow := func(allowed bool, action func()) {
		if allowed {
			actions = append(actions, action)
		}
	}
	idle := !i.Busy() && i.Status.Phase != model.PhaseDeleted
	for _, seen := range observations {
		allow(true, func() { i.ObserveShoot(seen, m.now) })
	}
	allow(true, func() {
		status := rapid.SampledFrom([]model.ConditionStatus{"", model.ConditionTrue, model.ConditionFalse}).Draw(t, "health")
		i.ObserveHealth(model.Health{Status: status, Reason: model.ReasonHealthy}, m.now)
	})
	allow(true, func() { i.AddPendingRetry(model.StepSyncKubeconfig, model.ReasonGardenError, "no", m.now) })
	allow(true, func() { i.DropPendingRetry(model.StepSyncKubeconfig) })
	allow(m.op.Kind == model.Deprovision, func() { i.IntendShootDeletion(m.now) })
	allow(idle && i.ShootReplaced(), func() { i.AcceptShoot("b", m.now) })
	allow(i.Busy(), func() { i.MarkDirty([]model.Field{"name"}) })
	allow(i.Busy(), func() { i.ReportError(model.NewLastError(model.ReasonGardenError, "Some_Step", "not yet")) })
	allow(i.Busy(), func() { i.Succeed(m.op, m.now) })
	allow(i.Busy(), func() { i.Fail(m.op, model.ReasonTimeout, "late", m.now) })
	allow(i.Busy(), func() { i.Cancel(m.op, "cancelled", m.now) })
	allow(idle && m.op.State != model.Succeeded && (m.op.Kind == model.Deprovision || !i.ClusterLost()), func() { i.Retry(m.op) })
	allow(idle && !i.Status.Provisioned && !i.ClusterLost(), func() { m.begin(model.Provision) })
	allow(i.InService(), func() { m.begin(model.Update) })
	allow(i.Status.Phase == model.PhaseReady, func() { m.begin(model.Migrate) })
	allow(!i.DeletingOrDeleted(), func() { m.begin(model.Deprovision) })
	return actions
}

// fork returns a machine that can go on without changing this one.
func (m *machine) fork() *machine {
	instance, op := *m.instance, *m.op
	return &machine{&instance, &op, m.now}
}

func TestNoSequenceOfObservationsIsADeadEnd(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		m := &machine{now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)}
		m.instance = model.NewInstance("id", m.now)
		m.begin(model.Provision)
		if rapid.Bool().Draw(t, "provisioned") {
			m.instance.ObserveShoot(model.ShootObservation{UID: "a"}, m.now)
			m.instance.Succeed(m.op, m.now)
		}
		for range rapid.IntRange(1, 60).Draw(t, "length") {
			m.now = m.now.Add(time.Minute)
			snapshot := *m.instance
			encoded := encode(t, snapshot)
			actions := m.actions(t)
			actions[rapid.IntRange(0, len(actions)-1).Draw(t, "action")]()
			m.instance.Refresh(m.now)

			require.Equal(t, encoded, encode(t, snapshot), "a transition has changed a copy of the instance")
			checkConsistent(t, m)
			if m.instance.Status.Phase != model.PhaseDeleted {
				checkCanBeDeleted(t, m.fork())
				checkCanRecover(t, m.fork())
			}
		}
	})
}

func encode(t *rapid.T, instance model.Instance) string {
	encoded, err := json.Marshal(instance.Status)
	require.NoError(t, err)
	return string(encoded)
}

func checkConsistent(t *rapid.T, m *machine) {
	i := m.instance
	require.Equal(t, m.op.State == model.InProgress, i.Busy())
	if !i.Busy() {
		require.Equal(t, i.Usable(), i.Status.Phase == model.PhaseReady)
	}
	if i.Status.Phase == model.PhaseFailed && m.op.State != model.Succeeded {
		require.NotEmpty(t, i.Trouble(), "a failed runtime says why")
	}
	for _, condition := range i.Conditions(m.now) {
		require.NotEmpty(t, condition.Reason)
		require.NotEmpty(t, condition.Message)
	}
	again := *i
	again.UpgradeStatus()
	again.Refresh(m.now)
	require.Equal(t, *i, again, "reading and writing a row changes nothing")

	for _, seen := range observations {
		observed := *i
		observed.ObserveShoot(seen, m.now)
		require.False(t, observed.Contradicts(seen), "an observation that has been recorded would be recorded again for ever")
	}
}

func checkCanBeDeleted(t *rapid.T, m *machine) {
	m.begin(model.Deprovision)
	m.instance.ObserveShoot(model.ShootObservation{}, m.now)
	m.instance.Succeed(m.op, m.now)
	require.Equal(t, model.PhaseDeleted, m.instance.Status.Phase)
}

// checkCanRecover shows that one good observation undoes all bad ones.
func checkCanRecover(t *rapid.T, m *machine) {
	i := m.instance
	if i.Busy() {
		i.Cancel(m.op, "cancelled", m.now)
	}
	if i.Status.Details.ShootUID == "" && i.Status.Provisioned {
		return // no flow hands over a cluster without having seen its Shoot
	}
	i.ObserveShoot(model.ShootObservation{UID: cmp.Or(i.Status.Details.ShootUID, "a")}, m.now)
	require.False(t, i.ClusterLost())
	if !i.Status.Provisioned {
		m.begin(model.Provision)
		i.Succeed(m.op, m.now)
	}
	require.Equal(t, model.PhaseReady, i.Status.Phase)
}
