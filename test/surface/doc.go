// Package surface checks that every name that Trellis has released still exists: routes, JSON fields,
// commands, flags, variables, metrics, alerts, steps, catalog keys, chart values and exported Go names.
//
// The record is testdata/*.txt, one name to a line. A test fails when a recorded name is missing, and
// passes when there are new ones. Before a release, add the new names with
//
//	go test ./test/surface -record
//
// which never removes a line. The names are collected from outside wherever possible, from the built
// program and a simulated broker, so that moving or renaming internal code changes nothing here.
package surface
