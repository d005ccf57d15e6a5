//go:build !linux

package feedbench

// readCPU gives elapsed time, which sees every wait: these systems do not count a thread's.
func readCPU() (seconds float64, waits [2]int64) {
	return readElapsed(), waits
}
