package servicemanager

import (
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/interop/platforms/rig"
)

// Both replicas are replaced during a provisioning, each while Service Manager polls it.
func rollingRestart(s *story) {
	const delay = "--shutdown-delay=3s"
	first, second := s.broker.Serve(delay), s.broker.Serve(delay)
	service := newBalancer(s.t, first, second)
	s.register(service.url())
	s.project.HoldProject()
	operation := s.begin(s.provisionCommand()...)
	shoot := s.project.Shoot()

	for _, old := range []*rig.Replica{first, second} {
		service.add(s.broker.Serve())
		old.WaitForPoll()
		require.NoError(s.t, old.Stop())
	}
	assert.Regexp(s.t, `State\W+in progress`, s.smctl.Run("status", operation))

	s.project.ReleaseProject()
	s.ends(operation, "succeeded")
	assert.Equal(s.t, shoot.UID, s.project.Shoot().UID)
	s.deprovision()
}

// The only replica dies during a provisioning. Service Manager gives up at the first poll that cannot connect,
// and deletes nothing.
func hardRestart(s *story) {
	replica := s.serve()
	s.project.HoldProject()
	operation := s.begin(s.provisionCommand()...)
	id := s.project.InstanceID()
	replica.WaitForPoll()
	replica.Kill()
	assert.Regexp(s.t, `connection refused|connection reset|EOF`, s.ends(operation, "failed"))

	replica = replica.Successor()
	s.project.ReleaseProject()
	// A poll from here would count as the platform's, so the test asks the admin API.
	finished := replica.Awaited(replica.Runtime(id).Operations[0].ID)
	require.EqualValues(s.t, "succeeded", finished.State)
	assert.Regexp(s.t, `Ready\W+false`, s.smctl.Run("get-instance", s.name), "the cluster runs, and its user is not told")
	assert.Contains(s.t, s.smctl.Fails("bind", s.name, "ci", "--mode", "sync"), "still in progress or failed")

	assert.NotContains(s.t, replica.Unreported(), id, "the platform still has time to poll")
	s.broker.PassReportDeadline()
	assert.Contains(s.t, replica.Unreported(), id)

	s.deprovision()
	assert.NotContains(s.t, replica.Unreported(), id)
}
