// Package chaos runs three replicas on PostgreSQL and the local garden under random requests and
// random faults, and then audits the world against what they answered. Its test is behind the tag
// chaos, and faults_test.go lists the faults. The seed fixes the choices, but not how they interleave.
package chaos
