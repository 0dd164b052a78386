package korifi

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/interop/platforms/rig"
	"github.com/trellis-broker/trellis/test/harness"
)

func TestKorifi(t *testing.T) {
	servers := rig.Start(t)
	cf := startKorifi(t, servers.Garden)
	keepPolling(t, servers.Garden)
	for _, entry := range []struct {
		name string
		play func(*story)
	}{
		{"Lifecycle", lifecycle},
		{"Typo", typo},
		{"FailedProvisioning", failedProvisioning},
		{"FailedDeletion", failedDeletion},
		{"HardRestart", hardRestart},
	} {
		t.Run(entry.name, func(t *testing.T) {
			s := &story{
				t: t, name: "cluster-" + harness.NewID()[:6],
				cf: cf.In(t), kubectl: newKubectl(t, servers.Garden),
				project: servers.Project(t), broker: servers.NewBroker(t, "cf"),
			}
			s.replica = s.broker.Serve()
			s.register()
			entry.play(s)
		})
	}
}

// story is one test's view. It has a broker of its own, which runs and is registered.
type story struct {
	t *testing.T
	// name is that of the story's instance, and of its broker in Korifi.
	name    string
	cf      rig.CLI
	kubectl rig.CLI
	project rig.Project
	broker  *rig.Broker
	replica *rig.Replica
}

// register offers the broker's plans until the story ends.
func (s *story) register() {
	s.t.Helper()
	s.cf.Run("create-service-broker", s.name, s.broker.Username, s.broker.Password, s.replica.BrokerURL)
	s.t.Cleanup(func() { s.cf.Run("delete-service-broker", s.name, "-f") })
	s.cf.Run("enable-service-access", "kubernetes", "-b", s.name)
}

// order asks for the story's cluster, and does not wait for it.
func (s *story) order(flags ...string) {
	s.t.Helper()
	s.cf.Run(append([]string{"create-service", "kubernetes", "aws", s.name, "-b", s.name}, flags...)...)
}

// lists waits until `cf services` shows the instance with a last operation such as "create succeeded".
func (s *story) lists(lastOperation string) {
	s.t.Helper()
	s.cf.Shows(s.name+` .* `+lastOperation, "services")
}

// gone waits until cf no longer lists the instance, and requires that its Shoot is gone too.
func (s *story) gone() {
	s.t.Helper()
	s.cf.Shows("No service instances found", "services")
	require.Empty(s.t, s.project.ShootNames())
}

func (s *story) delete() {
	s.t.Helper()
	assert.Contains(s.t, s.cf.Run("delete-service", s.name, "-f"), "OK")
	s.gone()
}
