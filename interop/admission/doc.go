// Package admission sends Trellis's Shoots through the real admission webhooks of Gardener's Azure and OpenStack
// providers, which it serves in front of a local garden.
package admission
