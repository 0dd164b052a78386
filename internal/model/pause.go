package model

import "time"

// Pause says whether an operator has stopped all work.
type Pause struct {
	// Since is nil while work goes on.
	Since    *time.Time
	PausedBy string
	Reason   string
	// SparesEssentials is true if kubeconfigs are still renewed, and bindings that have ended are still removed.
	SparesEssentials bool
	// Total is the length of all pauses and database outages that have ended.
	Total time.Duration
}
