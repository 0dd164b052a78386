// Package reference generates the manual's reference pages from the code. Its tests fail when a page
// is stale or a link in the manual is broken. To rewrite the pages, run
//
//	go test ./internal/reference ./internal/catalog -run Reference -update
package reference

import (
	"io/fs"

	"github.com/trellis-broker/trellis/internal/cli"
	"github.com/trellis-broker/trellis/internal/telemetry"
)

// Pages returns the text of each generated page, by its path in the repository.
func Pages(repository fs.FS) (map[string]string, error) {
	root := cli.NewRoot("")
	serve, _, err := root.Find([]string{"serve"})
	if err != nil {
		return nil, err
	}
	alerts, err := readAlerts(repository)
	if err != nil {
		return nil, err
	}
	return map[string]string{
		"docs/reference/commands.md": commandsPage(root, serve),
		"docs/reference/settings.md": settingsPage(serve),
		"docs/reference/metrics.md":  metricsPage(telemetry.New().Metrics()),
		"docs/reference/alerts.md":   alertsPage(alerts),
		"docs/reference/reasons.md":  reasonsPage(),
		"docs/reference/steps.md":    stepsPage(),
		"docs/monitoring.md":         releasedRunbookPage(alerts),
	}, nil
}
