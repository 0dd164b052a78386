// Package shipping tests what a release consists of: the charts, the image's recipe and the
// archives. Its tests need the build tag e2e.
package shipping
