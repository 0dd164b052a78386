package model

import "time"

// Pause says whether an operator has stopped all work.
type Pause struct {
	// Since is nil while work goes on.
	Since    *time.Time
	PausedBy string
	Reason   string
	// Total is the length of all pauses that have ended.
	Total time.Duration
}
