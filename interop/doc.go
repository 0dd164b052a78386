// Package interop and those below it test Trellis against other projects' programs. `make interop` runs them,
// and docs/contributing/interop.md describes them.
package interop
