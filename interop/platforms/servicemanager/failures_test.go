package servicemanager

import (
	"github.com/stretchr/testify/assert"

	"github.com/trellis-broker/trellis/interop/platforms/rig"
)

func wrongPassword(s *story) {
	url := s.broker.Serve().BrokerURL
	refusal := s.smctl.Fails("register-broker", s.name, url, "--basic", s.broker.Username+":wrong", "--mode", "sync")
	assert.Contains(s.t, refusal, "401")
	assert.NotContains(s.t, s.smctl.Run("list-brokers"), s.name)
}

func typo(s *story) {
	const parameters, advice = `{"autoScalerMaks": 7}`, `autoScalerMaks.*autoScalerMax`
	s.serve()

	assert.Regexp(s.t, advice, s.smctl.Fails(s.provisionCommand("-c", parameters, "--mode", "sync")...))
	assert.Contains(s.t, s.smctl.Run("get-instance", s.name), "No instance found")

	// Without --mode sync, Service Manager keeps a record of the instance that the broker refused.
	assert.Regexp(s.t, advice, s.ends(s.begin(s.provisionCommand("-c", parameters)...), "failed"))
	assert.Regexp(s.t, `Ready\W+false`, s.smctl.Run("get-instance", s.name))
	assert.Empty(s.t, s.project.ShootNames())
	s.deprovision()

	s.provision()
	assert.Regexp(s.t, advice, s.ends(s.begin("update-instance", s.name, "-c", parameters), "failed"))
	assert.Regexp(s.t, `Ready\W+true`, s.smctl.Run("get-instance", s.name))
	s.deprovision()
}

func failedProvisioning(s *story) {
	s.serve()
	s.project.FailNextCreation()
	operation := s.begin(s.provisionCommand()...)
	assert.Contains(s.t, s.ends(operation, "failed"), "ERR_INFRA_QUOTA_EXCEEDED")

	// Service Manager deletes the cluster without being asked, and keeps a record of the instance.
	rig.Until(s.t, "the Shoot is gone", func() bool { return len(s.project.ShootNames()) == 0 })
	assert.Regexp(s.t, `create failed.*ERR_INFRA_QUOTA_EXCEEDED`, s.smctl.Run("get-instance", s.name))
	s.deprovision()
}

func failedDeletion(s *story) {
	s.serve()
	s.provision()
	s.project.FailDeletion()
	operation := s.begin("deprovision", s.name, "--force")
	assert.Contains(s.t, s.ends(operation, "failed"), "ERR_INFRA_DEPENDENCIES")
	assert.Contains(s.t, s.smctl.Run("list-instances"), s.name)
	assert.Len(s.t, s.project.ShootNames(), 1)

	// Service Manager repeats the deletion without being asked.
	s.project.ClearFaults()
	s.smctl.Shows("No instance found", "get-instance", s.name)
	assert.Empty(s.t, s.project.ShootNames())
	s.smctl.Shows(`State\W+succeeded`, "status", operation)
}
