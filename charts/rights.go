// Package charts holds the Helm charts, and embeds the RBAC roles that they ship so that the local
// garden grants the broker exactly what a real installation does.
package charts

import "embed"

// Rights holds one Role or ClusterRole a file, under trellis-garden/rights for the garden and
// trellis/rights for the management cluster.
//
//go:embed trellis/rights trellis-garden/rights
var Rights embed.FS
