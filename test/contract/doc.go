// Package contract states, as one test, what the broker relies on in a garden. It runs against the
// simulated garden, and with the build tag e2e against the local garden too, so that the two cannot
// drift apart. Where they disagree, the local garden's API server is right: it is Gardener's own.
package contract
