package mapreduce

import (
	"errors"

	"github.com/sluice/sluice/internal/jobdef"
	"github.com/sluice/sluice/internal/wiring/param"
)

// shuffles records a fault if method, which called it, has no shuffle to act on.
func (j *Job[I, K, V, K2, V2]) shuffles(method string) *jobdef.Job {
	s := j.def()
	if s.Reducer == nil {
		s.Faults = append(s.Faults, errors.New(param.Caller(2)+": "+method+" needs a reducer, and this job is MapOnly"))
	}
	return s
}

// Combine folds a key's values inside the mapper's process, in bounded memory.
// It may be applied any number of times, to values in any order, so fold must
// be associative and commutative. It may change and return a. Tasks call it at
// the same time.
func (j *Job[I, K, V, K2, V2]) Combine(fold func(a, b V) V) *Job[I, K, V, K2, V2] {
	j.shuffles("Combine")
	j.middle.Combine = fold
	return j
}

// SortValues makes each key's values arrive in ascending order, as keys sort. A
// field tagged `sort:"-"` is carried but not sorted on, and may be of any type.
func (j *Job[I, K, V, K2, V2]) SortValues() *Job[I, K, V, K2, V2] {
	if j.def().Regroup != nil {
		j.fault("SortValues cannot order the rows of an InnerJoin or OuterJoin, which are paired after the sort: sort them in the reducer, or use Join with one value type")
		return j
	}
	j.shuffles("SortValues").SortValues = true
	return j
}

// Reducers fixes the number of reducers, for a job that is only right with that
// many, such as a top ten. Otherwise each run decides.
func (j *Job[I, K, V, K2, V2]) Reducers(n int) *Job[I, K, V, K2, V2] {
	if n < 1 || n > jobdef.MaxReducers {
		j.fault("Reducers takes 1 to %d, not %d", jobdef.MaxReducers, n)
	}
	j.shuffles("Reducers").Reducers = n
	return j
}

// PartitionBy sends all keys for which group gives the same string to one
// reducer, where they arrive in order. Tasks call group at the same time.
func (j *Job[I, K, V, K2, V2]) PartitionBy(group func(K) string) *Job[I, K, V, K2, V2] {
	j.shuffles("PartitionBy")
	j.middle.PartitionBy = group
	return j
}

// TotalOrder gives each reducer a range of keys, so that the part files, read in
// order, are sorted and of about equal size. To choose the ranges, the mapper
// is first run on a seeded sample of the input, whose counters are dropped.
func (j *Job[I, K, V, K2, V2]) TotalOrder() *Job[I, K, V, K2, V2] {
	j.shuffles("TotalOrder").TotalOrder = true
	return j
}
