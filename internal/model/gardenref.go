package model

import (
	"fmt"
)

// GardenFact is the name under which a database remembers its garden.
const GardenFact = "garden"

// GardenRef is the garden and project that a database belongs to.
type GardenRef struct {
	Identity  string `json:"identity"`
	Project   string `json:"project"`
	Namespace string `json:"namespace"`
}

func (g GardenRef) String() string {
	return fmt.Sprintf("project %q of garden %q, in namespace %s", g.Project, g.Identity, g.Namespace)
}
