package korifi

import (
	"github.com/stretchr/testify/assert"
)

// The only replica dies during a provisioning. Korifi keeps trying, and follows the operation to its end.
func hardRestart(s *story) {
	s.project.HoldProject()
	s.order()
	s.lists("create in progress")
	shoot, id := s.project.Shoot(), s.project.InstanceID()
	s.replica.Kill()
	// Korifi shows this state from the start of a request until the broker has answered it.
	s.lists("create initial")

	s.replica = s.replica.Successor()
	s.project.ReleaseProject()
	s.lists("create succeeded")
	assert.Equal(s.t, shoot.UID, s.project.Shoot().UID)
	s.broker.PassReportDeadline()
	assert.NotContains(s.t, s.replica.Unreported(), id)
	s.delete()
}
