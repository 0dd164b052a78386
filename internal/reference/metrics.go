package reference

import "github.com/trellis-broker/trellis/internal/telemetry"

func metricsPage(metrics []telemetry.Metric) string {
	p := newPage("Metrics", "the help texts in internal/telemetry")
	p.addCode("sh", "curl http://127.0.0.1:8081/metrics")
	p.add("The usual Go and process metrics are there too. " +
		"[Monitoring](../operating/monitoring.md#metrics) explains how to aggregate across replicas.")
	var rows [][]string
	for _, metric := range metrics {
		rows = append(rows, []string{code(metric.Name), metric.Type, code(metric.Labels...), metric.Help})
	}
	p.addTable([]string{"Metric", "Type", "Labels", "Description"}, rows)
	return p.String()
}
