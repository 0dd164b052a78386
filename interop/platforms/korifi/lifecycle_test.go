package korifi

import (
	"encoding/json"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func lifecycle(s *story) {
	assert.Regexp(s.t, `kubernetes +(aws, azure|azure, aws) `, s.cf.Run("marketplace", "-b", s.name),
		"the platforms file gives this platform two plans")

	s.order("-c", `{"autoScalerMax": 7}`, "--wait")
	s.lists("create succeeded")
	assert.EqualValues(s.t, 7, s.project.Shoot().Spec.Provider.Workers[0].Maximum)
	id := s.project.InstanceID()
	assert.Contains(s.t, s.replica.Run("runtimes", "list", "--platform", "cf"), id)
	s.cf.Fails("service", s.name) // Korifi lacks a route that this needs

	s.cf.Run("create-service-key", s.name, "ci", "--wait")
	kubeconfig := s.kubeconfig("ci")
	s.project.RequireAccess(kubeconfig)

	// cf reports success, and Korifi tells the broker nothing.
	assert.Contains(s.t, s.cf.Run("update-service", s.name, "-c", `{"autoScalerMax": 9}`, "--wait"), "OK")

	s.cf.Run("delete-service-key", s.name, "ci", "-f", "--wait")
	s.project.WaitUntilRevoked(kubeconfig)
	assert.Len(s.t, s.replica.Runtime(id).Operations, 1, "Korifi now sends updates, so the manual is out of date")
	assert.EqualValues(s.t, 7, s.project.Shoot().Spec.Provider.Workers[0].Maximum)

	s.broker.PassReportDeadline()
	assert.NotContains(s.t, s.replica.Unreported(), id)
	s.delete()
}

// kubeconfig returns the one that cf shows for a service key.
func (s *story) kubeconfig(key string) string {
	s.t.Helper()
	var shown struct {
		Credentials struct{ Kubeconfig string }
	}
	_, body, _ := strings.Cut(s.cf.Credentials("service-key", s.name, key), "\n") // the first line is for people
	require.NoError(s.t, json.Unmarshal([]byte(body), &shown))
	return shown.Credentials.Kubeconfig
}
