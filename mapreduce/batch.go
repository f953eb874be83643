package mapreduce

import (
	"context"

	"github.com/sluice/sluice/internal/task"
)

// BatchMapper is a mapper that asks a slow service about many records in one call.
// [Batch] makes a [Mapper] of it. It is injected, and may have Setup and Flush, like any other.
type BatchMapper[I, A, K, V any] interface {
	// Lookup returns one answer for each record of batch, in order. Several calls run
	// at once, on other goroutines than Map, so it must change no field, and what it
	// calls must be safe for concurrent use, even if bound with [Job.Wire]. An error
	// fails the job.
	Lookup(ctx context.Context, batch []I) ([]A, error)
	// Map gets each record with its answer, in the order of the input. It may return
	// [Bad] to set that one record aside.
	Map(record I, answer A, emit Emit[K, V]) error
}

// Batch gives m its records in batches of up to size, of which each task has up to
// inFlight in Lookup at once. In a unit test, the result's Map makes a batch of one.
func Batch[I, A, K, V any, M BatchMapper[I, A, K, V]](size, inFlight int, m M) Mapper[I, K, V] {
	return task.Batched[I, A, K, V]{Worker: m, Size: size, InFlight: inFlight}
}
