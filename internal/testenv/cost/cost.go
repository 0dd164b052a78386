// Package cost checks how much CPU and memory a piece of code uses, and makes inputs that use much of both.
package cost

import (
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Budget is the most that one call may use.
type Budget struct {
	// CPU is meant to catch work that grows faster than its input, so it should be many times the usual cost.
	CPU time.Duration
	// Bytes counts all that is allocated, even if it is freed again.
	Bytes uint64
}

// Check fails the test if call exceeds the budget. It measures the whole process, so the test must not be parallel.
func (b Budget) Check(tb testing.TB, call func()) {
	tb.Helper()
	if raceDetector() {
		// It slows code down many times, and makes sync.Pool drop what it is given.
		b = Budget{CPU: 10 * b.CPU, Bytes: 4 * b.Bytes}
	}
	cpuBefore, bytesBefore := used(tb)
	call()
	cpu, bytes := used(tb)
	assert.LessOrEqual(tb, cpu-cpuBefore, b.CPU, "CPU time")
	assert.LessOrEqual(tb, bytes-bytesBefore, b.Bytes, "allocated bytes")
}

func used(tb testing.TB) (cpu time.Duration, bytes uint64) {
	var usage syscall.Rusage
	require.NoError(tb, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()), memory.TotalAlloc
}

var raceDetector = sync.OnceValue(func() bool {
	info, known := debug.ReadBuildInfo()
	return known && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
})
