package servicemanager

import (
	"encoding/json"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func lifecycle(s *story) {
	replica := s.serve()
	assert.Contains(s.t, s.smctl.Run("marketplace"), "kubernetes")
	plans := s.smctl.Run("marketplace", "--service", "kubernetes")
	assert.Contains(s.t, plans, "aws")
	assert.Contains(s.t, plans, "azure")
	assert.NotContains(s.t, plans, "gcp", "the platforms file does not give this platform that plan")

	s.provision("-c", `{"autoScalerMax": 7}`)
	assert.Regexp(s.t, `Ready\W+true`, s.smctl.Run("get-instance", s.name))
	assert.EqualValues(s.t, 7, s.project.Shoot().Spec.Provider.Workers[0].Maximum)
	id := s.project.InstanceID()
	assert.Contains(s.t, replica.Run("runtimes", "list", "--platform", "btp"), id)

	s.ends(s.begin("bind", s.name, "ci"), "succeeded")
	kubeconfig := s.kubeconfig("ci")
	s.project.RequireAccess(kubeconfig)

	s.ends(s.begin("update-instance", s.name, "-c", `{"autoScalerMax": 9}`), "succeeded")
	assert.EqualValues(s.t, 9, s.project.Shoot().Spec.Provider.Workers[0].Maximum)
	assert.Regexp(s.t, `"autoScalerMax": ?9`, s.smctl.Run("get-instance", s.name, "--show-instance-params"))

	assert.Contains(s.t, s.smctl.Fails("deprovision", s.name, "--force", "--mode", "sync"), "existing bindings")
	s.ends(s.begin("unbind", s.name, "ci", "--force"), "succeeded")
	s.project.WaitUntilRevoked(kubeconfig)

	s.broker.PassReportDeadline()
	assert.NotContains(s.t, replica.Unreported(), id)
	s.deprovision()
}

// kubeconfig returns the one that smctl shows for a binding.
func (s *story) kubeconfig(binding string) string {
	s.t.Helper()
	var shown struct {
		Items []struct {
			Credentials struct{ Kubeconfig string }
		}
	}
	output := s.smctl.Credentials("get-binding", binding, "--output", "json")
	require.NoError(s.t, json.Unmarshal([]byte(output), &shown))
	require.Len(s.t, shown.Items, 1)
	return shown.Items[0].Credentials.Kubeconfig
}
