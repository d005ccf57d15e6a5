package feedbench

import "syscall"

// readCPU gives the CPU seconds of the process, the collector's included, and a count that changes
// when the caller has slept or blocked.
func readCPU() (seconds float64, waits [2]int64) {
	var process, thread syscall.Rusage
	// The runtime's other threads sleep all the time, so only this one's waits count.
	_ = syscall.Getrusage(syscall.RUSAGE_THREAD, &thread)
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &process)
	nanoseconds := process.Utime.Nano() + process.Stime.Nano()
	return float64(nanoseconds) / 1e9, [2]int64{int64(syscall.Gettid()), int64(thread.Nvcsw)}
}
