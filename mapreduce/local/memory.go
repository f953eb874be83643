package local

import (
	"math"
	"runtime/debug"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// DefaultMemory is the default of [Engine.Memory] on a system that does not say
// how much the process may use.
const DefaultMemory = 512 << 20

// defaultMemory is a quarter of what the process may use. The rest is for the
// job's own code, the garbage collector and the page cache.
func defaultMemory() int64 {
	limit := uint64(debug.SetMemoryLimit(-1))
	for _, source := range []memlimit.Provider{memlimit.FromCgroup, memlimit.FromSystem} {
		if n, err := source(); err == nil {
			limit = min(limit, n)
		}
	}
	if limit == math.MaxInt64 {
		return DefaultMemory
	}
	return int64(min(limit, math.MaxInt) / 4) // 32 bits address less than a machine may have
}

// forTasks is the part of an engine's memory that running tasks hold: readers,
// writers, compression and the records in hand. The rest is for records that wait.
func forTasks(memory int64) int64 { return memory / 4 }

// minForTasks lets a few tasks with small records run at once, whatever the memory.
const minForTasks = 4 << 20
