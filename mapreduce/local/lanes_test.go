package local_test

import (
	"errors"
	"fmt"
	"iter"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/jobdef"
	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/local"
)

func repeatKey(key string, counts iter.Seq[int], emit func(string, int)) error {
	switch key {
	case "w020000-fails":
		return errors.New("no good")
	case "w020000-exits":
		runtime.Goexit()
	case "w000001": // more output than may be held back
		for i := range 100_000 {
			emit(key, i)
		}
	}
	emit(key, mapreduce.Sum(counts))
	return nil
}

type fieldless struct{}

func (*fieldless) Reduce(key string, counts iter.Seq[int], emit func(string, int)) error {
	return repeatKey(key, counts, emit)
}

type numbering struct{ n int }

func (r *numbering) Reduce(key string, _ iter.Seq[int], emit func(string, int)) error {
	r.n++
	emit(key, r.n)
	return nil
}

type closing struct{ fieldless }

func (*closing) Flush(emit func(string, int)) error { emit("end", 0); return nil }

func TestSpareCoresShareAReducersKeys(t *testing.T) {
	var text strings.Builder
	for i := range 60_000 {
		fmt.Fprintf(&text, "w%06d w030000\n", i*7919%60_000)
	}
	type job = *mapreduce.Job[string, string, int, string, int]
	with := func(r mapreduce.Reducer[string, int, string, int]) job { return mapreduce.New("j", words, r) }
	rank := 0
	for name, test := range map[string]struct {
		job    job
		shared bool
	}{
		"no fields":      {with(&fieldless{}), true},
		"sorted values":  {with(&fieldless{}).SortValues(), true},
		"a function":     {with(mapreduce.ReduceFunc(repeatKey)), true},
		"an aggregate":   {mapreduce.Aggregate("j", words, mapreduce.Add[int]), true},
		"a field":        {with(&numbering{}), false},
		"a Flush":        {with(&closing{}), false},
		"fixed reducers": {with(&fieldless{}).Reducers(1), false},
		"a closure": {with(mapreduce.ReduceFunc(func(key string, _ iter.Seq[int], emit func(string, int)) error {
			rank++
			emit(key, rank%60_000)
			return nil
		})), false},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, test.shared, jobdef.Of(test.job).KeysAreIndependent())
			in := files{"a": text.String()}
			want, alone, err := run(t, local.Engine{Workers: 1}, test.job, in, mapreduce.Options{})
			require.NoError(t, err)
			got, result, err := run(t, local.Engine{Workers: 4, Memory: 8 << 20}, test.job, in, mapreduce.Options{})
			require.NoError(t, err)
			assert.True(t, want["part-00000"] == got["part-00000"], "the parts differ")
			for _, counter := range []string{"reduced keys", "output records"} {
				assert.Equal(t, alone.Counters["Sluice framework"][counter], result.Counters["Sluice framework"][counter], counter)
			}
			assert.Len(t, result.Stats.Tasks, len(alone.Stats.Tasks))
		})
	}
	for key, want := range map[string]string{"w020000-fails": "key `w020000-fails`: no good", "w020000-exits": "Goexit"} {
		got, _, err := run(t, local.Engine{Workers: 4, Memory: 8 << 20}, with(&fieldless{}), files{"a": text.String() + key}, mapreduce.Options{})
		require.ErrorContains(t, err, want)
		assert.Empty(t, got)
	}
}
