package rig

import (
	"testing"
	"time"
)

const (
	timeout = 2 * time.Minute
	// interval is long because many conditions start a program.
	interval = 200 * time.Millisecond
)

// Until waits for a condition. What says what is being waited for.
func Until(t *testing.T, what string, holds func() bool) {
	t.Helper()
	if !eventually(holds) {
		t.Fatal("gave up waiting until " + what)
	}
}

func eventually(holds func() bool) bool {
	deadline := time.Now().Add(timeout)
	for !holds() {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(interval)
	}
	return true
}
