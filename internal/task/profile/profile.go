// Package profile takes Go's profiles of a stretch of work.
package profile

import (
	"bytes"
	"runtime"
	"runtime/pprof"
	"time"
)

// Profiles are in the form that go tool pprof reads.
type Profiles struct {
	Took        time.Duration
	CPU, Memory []byte
}

// Start begins to profile this process, until stop is called.
func Start() (stop func() Profiles, _ error) {
	var cpu, memory bytes.Buffer
	start := time.Now()
	return func() Profiles {
		took := time.Since(start)
		pprof.StopCPUProfile()
		runtime.GC()                                   // the profile ends at the last collection
		_ = pprof.Lookup("allocs").WriteTo(&memory, 0) // a Buffer does not fail
		return Profiles{took, cpu.Bytes(), memory.Bytes()}
	}, pprof.StartCPUProfile(&cpu)
}
