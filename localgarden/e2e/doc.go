// Package e2e tests the built program as its users run it. The tests need the build tag e2e. They
// run the program that TRELLIS_TEST_LOCALGARDEN names, or else build one.
package e2e
