package mem

import "runtime"

// PadHeap spaces out garbage collections until release is called. Input is read
// into blocks that are never reused, and a job's live heap is often so small that
// the collector would run every few of them. The padding is never touched, so it
// takes no memory itself, and it changes no setting of the process.
func PadHeap(memory int64) (release func()) {
	padding := make([]byte, min(memory/8, 24<<20))
	return func() { runtime.KeepAlive(padding) }
}
