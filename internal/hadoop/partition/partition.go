// Package partition sends keys to the reducers that Hadoop would, on every engine.
package partition

import (
	"math"
	"strconv"

	"github.com/sluice/sluice/internal/jobdef"
	"github.com/sluice/sluice/internal/jobdef/wire"
)

// Router routes the keys of j, which has a reducer.
func Router(j *jobdef.Job, r jobdef.Routing) jobdef.Router {
	start := seed(j.Layout())
	return jobdef.Router{
		Routing: r,
		ByKey:   func(key []byte) int { return hadoopHash(start, key, r.Reducers) },
		ByGroup: func(group string) int { return hadoopHash(1, group, r.Reducers) },
		Fields:  func() []string { return routes(r.Reducers) },
	}
}

// seed is where Hadoop's hash starts: at 1 in its default partitioner, and at 0 in
// its key-field partitioner.
func seed(l wire.Layout) int32 {
	if l.KeyFields() > 1 {
		return 0
	}
	return 1
}

// hadoopHash is the partition that Hadoop gives text.
func hadoopHash[S string | []byte](h int32, text S, reducers int) int {
	for i := range len(text) {
		h = 31*h + int32(int8(text[i]))
	}
	return int(h&math.MaxInt32) % reducers
}

// routes gives, for each reducer, a field that Hadoop hashes to it.
func routes(reducers int) []string {
	fields := make([]string, reducers)
	for n, left := int64(0), reducers; left > 0; n++ {
		field := strconv.FormatInt(n, 36)
		if p := hadoopHash(0, field, reducers); fields[p] == "" {
			fields[p] = field
			left--
		}
	}
	return fields
}
