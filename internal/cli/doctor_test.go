package cli

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/internal/doctor"
)

func TestTheDoctorAsksTheBrokerOrExaminesTheSettings(t *testing.T) {
	d := newFixture(t)
	asked := d.start("doctor", "-o", "json")
	<-asked.ended
	report, err := d.Admin().Doctor(t.Context())
	require.NoError(t, err)
	assert.Len(t, decoded[doctor.Report](t, asked.stdout.String()).Checks, len(report.Checks))
	assert.Equal(t, report.Healthy, asked.code == 0)

	d.Stop()
	assert.Contains(t, d.refused("doctor"), "trellis doctor --garden-kubeconfig FILE")

	t.Setenv("TRELLIS_ADMIN_TOKEN", "")
	t.Setenv("TRELLIS_GARDEN_KUBECONFIG", d.Config.GardenKubeconfig)
	examined := d.start("doctor", "--project", d.Config.Project, "--database-url", d.Config.DatabaseURL,
		"--management-kubeconfig", filepath.Join(t.TempDir(), "missing")).exits(exitBadAnswer)
	assert.Regexp(t, `(?i)database +ok`, examined)
	assert.Regexp(t, `(?i)management.* failed .*missing.*\n +To fix: `, examined)
}
