package feedbench

import (
	"os"
	"runtime"
	"runtime/pprof"
)

const samplesPerSecond = 1000

var profileFile *os.File

// profile starts writing a CPU profile to this file. With no file, it ends the profile.
func profile(path string) {
	if path == "" {
		pprof.StopCPUProfile()
		must(profileFile.Close())
		return
	}
	profileFile = checked(os.Create(path))
	runtime.SetCPUProfileRate(samplesPerSecond) // pprof would take 100, and cannot overrule this
	must(pprof.StartCPUProfile(profileFile))
}
