package mapreduce

import (
	"github.com/sluice/sluice/internal/jobdef"
	spec "github.com/sluice/sluice/internal/spec"
)

// Joined is one row of an [InnerJoin] or an [OuterJoin]. A side that has no record
// for the key is nil.
//
//	struct {
//		Left  *L
//		Right *R
//	}
type Joined[L, R any] = spec.Joined[L, R]

// InnerJoin makes a job that pairs each value of left with each value of right that
// has the same key. The reducer gets those rows, and is not called for a key that has
// none. One key's left values are held in memory, so put the smaller side first.
func InnerJoin[K, L, R, K2, V2 any, J Reducer[K, Joined[L, R], K2, V2]](name string, r J, left Source[K, L], right Source[K, R]) *Job[None, K, Joined[L, R], K2, V2] {
	return pairing(name, r, left, right, false)
}

// OuterJoin is [InnerJoin] with a row, too, for each value that the other side does not
// match. For a left join, skip the rows whose Left is nil.
func OuterJoin[K, L, R, K2, V2 any, J Reducer[K, Joined[L, R], K2, V2]](name string, r J, left Source[K, L], right Source[K, R]) *Job[None, K, Joined[L, R], K2, V2] {
	return pairing(name, r, left, right, true)
}

func pairing[K, L, R, K2, V2 any](name string, r Reducer[K, Joined[L, R], K2, V2], left Source[K, L], right Source[K, R], outer bool) *Job[None, K, Joined[L, R], K2, V2] {
	left.source.Filter = jobdef.Side[K](func(l *L) Joined[L, R] { return Joined[L, R]{Left: l} })
	right.source.Filter = jobdef.Side[K](func(r *R) Joined[L, R] { return Joined[L, R]{Right: r} })
	j := Join(name, r, Source[K, Joined[L, R]](left), Source[K, Joined[L, R]](right))
	j.def().Regroup = jobdef.Pairing[K, L, R](outer)
	return j
}
