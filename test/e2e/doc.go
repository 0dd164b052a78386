// Package e2e runs the built programs together: bin/trellis on PostgreSQL, with only the rights of
// its RBAC manifests, against a local garden whose clusters each have a real API server. Its tests
// are behind the tag e2e.
package e2e
