package model

import (
	"fmt"
)

// HomeFact is the name under which a database remembers its Home.
const HomeFact = "garden"

// Home is the garden and project that a database belongs to.
type Home struct {
	Identity  string `json:"identity"`
	Project   string `json:"project"`
	Namespace string `json:"namespace"`
}

func (h Home) String() string {
	return fmt.Sprintf("project %q of garden %q, in namespace %s", h.Project, h.Identity, h.Namespace)
}
