package model

// Progress measures the work that a step waits for. Work that is retried starts its measures again, so only
// a value that has not been reached before shows that it advances.
type Progress struct {
	// Stage tells one piece of work from the next. Measures of different stages are not compared.
	Stage   uint64 `json:"stage,omitempty"`
	Percent int    `json:"percent,omitempty"`
	// Done and Left count parts of the work, such as nodes. Zero means unknown.
	Done int `json:"done,omitempty"`
	Left int `json:"left,omitempty"`
}

// Furthest returns the best of each measure. It is p unless seen shows an advance.
func (p Progress) Furthest(seen Progress) Progress {
	if seen.Stage != p.Stage {
		return seen
	}
	p.Percent, p.Done = max(p.Percent, seen.Percent), max(p.Done, seen.Done)
	if seen.Left > 0 && (p.Left == 0 || seen.Left < p.Left) {
		p.Left = seen.Left
	}
	return p
}
