// Package bundle carries wire lines through Hadoop's shuffle by the thousand, since
// nearly all that Hadoop costs, it costs by the line.
//
// A mapper sorts its lines in runs, and joins neighbours that go to one reducer
// into a bundle. A bundle starts with its first line, so Hadoop routes and sorts it
// as it would that line, and the reducer has only to merge. Each further line is
// the byte 0x01, a byte for how much it shares with the line before, and the rest.
package bundle

const (
	mark = 0x01 // which the wire codec escapes

	// The count of shared bytes is written as a printable character.
	noneShared = ' '
	mostShared = '~' - noneShared

	// A reducer holds at most one bundle of each run of each map task.
	reducerMemory = 32 << 20
	maxSize       = 32 << 10
)

// size is the longest bundle in a task's nth run, counted from 1. The shares
// 1/2, 1/6, 1/12, ... sum to less than 1, however many runs there are.
func size(tasks, nth int) int { return min(reducerMemory/tasks/nth/(nth+1), maxSize) }
