package di

import (
	"path"
	"runtime"
	"strconv"
	"sync"
)

// callerPC returns where the function that calls it was called from.
func callerPC() uintptr {
	var pc [1]uintptr
	runtime.Callers(3, pc[:])
	return pc[0]
}

var origins sync.Map // from a callerPC to its file:line

func originOf(pc uintptr) string {
	origin, ok := origins.Load(pc)
	if !ok {
		frame, _ := runtime.CallersFrames([]uintptr{pc}).Next()
		origin = path.Base(frame.File) + ":" + strconv.Itoa(frame.Line)
		origins.Store(pc, origin)
	}
	return origin.(string)
}
