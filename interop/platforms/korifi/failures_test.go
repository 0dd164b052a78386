package korifi

import (
	"encoding/json"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/interop/platforms/rig"
)

func typo(s *story) {
	s.order("-c", `{"autoScalerMaks": 7}`)
	s.lists("create failed")
	assert.Empty(s.t, s.description(), "Korifi now shows a refusal's description, so the manual is out of date")
	assert.Empty(s.t, s.project.ShootNames())
	s.delete()
}

func failedProvisioning(s *story) {
	s.project.FailNextCreation()
	s.order()
	s.lists("create failed")
	assert.Contains(s.t, s.description(), "ERR_INFRA_QUOTA_EXCEEDED")

	// Korifi keeps the failed cluster until its user deletes it, and its repeated requests start no second attempt.
	assert.Len(s.t, s.replica.Runtime(s.project.InstanceID()).Operations, 1)
	s.delete()
}

// Korifi repeats a deletion as soon as it has seen it fail, so cf shows the failure only for a moment. The cause stays
// in a condition of Korifi's own resource.
func failedDeletion(s *story) {
	s.order()
	s.lists("create succeeded")
	id := s.project.InstanceID()
	s.project.FailDeletion()
	s.cf.Run("delete-service", s.name, "-f")
	s.kubectl.Shows("ERR_INFRA_DEPENDENCIES", "kubectl", "get", "cfserviceinstances", "--all-namespaces",
		"--output", `jsonpath={.items[*].status.conditions[?(@.type=="DeprovisioningFailed")].message}`)
	rig.Until(s.t, "Korifi has begun a second deletion", func() bool { return len(s.replica.Runtime(id).Operations) > 2 })
	s.lists("delete (in progress|failed)")
	assert.Len(s.t, s.project.ShootNames(), 1)

	s.project.ClearFaults()
	s.gone()
}

// description returns that of the instance's last operation. `cf service NAME` would show it, but fails on Korifi.
func (s *story) description() string {
	s.t.Helper()
	var shown struct {
		Resources []struct {
			LastOperation struct{ Description string } `json:"last_operation"`
		}
	}
	require.NoError(s.t, json.Unmarshal([]byte(s.cf.Run("curl", "/v3/service_instances?names="+s.name)), &shown))
	require.Len(s.t, shown.Resources, 1)
	return shown.Resources[0].LastOperation.Description
}
