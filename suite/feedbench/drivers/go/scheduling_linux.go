package feedbench

import (
	"os"
	"strconv"
	"syscall"
	"unsafe"
)

const schedBatch = 3

// deferWakeUps stops the runtime's threads from interrupting each other when they wake. After a
// collection its monitor wakes every 20 microseconds. In a server that happens on a spare CPU, but
// here it is the parser's, and would double the time of a short parse. New threads inherit this.
func deferWakeUps() {
	var priority int32
	threads, _ := os.ReadDir("/proc/self/task")
	for _, thread := range threads {
		id := uintptr(checked(strconv.Atoi(thread.Name())))
		// Where a sandbox refuses this, times are only noisier.
		_, _, _ = syscall.RawSyscall(
			syscall.SYS_SCHED_SETSCHEDULER, id, schedBatch, uintptr(unsafe.Pointer(&priority)))
	}
}
