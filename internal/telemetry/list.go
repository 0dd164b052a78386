package telemetry

import "slices"

// Metric describes one of the broker's metrics, for the manual.
type Metric struct {
	Name, Type, Help string
	Labels           []string
}

// fleetGauges is filled as the gauges are declared. They are not in the registry until a scrape.
var fleetGauges []Metric

// Metrics lists the broker's own metrics, including those that have no series yet.
func (t *Telemetry) Metrics() []Metric {
	return slices.Concat(t.metrics, fleetGauges)
}
