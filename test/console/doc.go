// Package console tests the console's pages in Chromium, on the simulated garden. It needs the
// build tag e2e.
package console
