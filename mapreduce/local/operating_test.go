package local_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/task"
	"github.com/sluice/sluice/internal/testing/testjob"
	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/flow"
	"github.com/sluice/sluice/mapreduce/local"
)

// numbered has n lines that all differ, but that every so many are one word.
func numbered(n, every int, word string) string {
	var text strings.Builder
	for i := range n {
		if i%every == every-1 {
			fmt.Fprintln(&text, word)
		} else {
			fmt.Fprintf(&text, "%015d\n", i)
		}
	}
	return text.String()
}

func TestAKeyWithAQuarterOfTheRecordsIsNamed(t *testing.T) {
	long := strings.Repeat("k", 300)
	for name, c := range map[string]struct {
		job       mapreduce.AnyJob
		key, want string
	}{
		"plain":    {wordCount(), "hot", "hot"},
		"combined": {wordCount().Combine(func(a, b int) int { return a + b }), "hot", "hot"},
		"long":     {wordCount(), long, `"` + long[:200] + `"... (`},
	} {
		_, result, err := run(t, local.Engine{}, c.job, files{"a": numbered(40_000, 4, c.key), "b": numbered(400, 4, c.key)}, mapreduce.Options{Reducers: 2})
		require.NoError(t, err)
		stats, records := result.Stats, map[string]int64{}
		assert.True(t, strings.HasPrefix(stats.Keys[0].Key, c.want), "%s: %v", name, stats.Keys)
		assert.InEpsilon(t, 10_100, stats.Keys[0].Emits, 0.15, name)
		assert.EqualValues(t, 40_400, stats.Emits, name)
		for _, task := range stats.Tasks {
			records[task.Phase] += task.Records
		}
		assert.Equal(t, map[string]int64{"map": 40_400, "reduce": 30_001}, records, name)
	}
}

func TestAShareOfBadRecordsHoldsForTheWholeJob(t *testing.T) {
	good := strings.Repeat("x\n", 993)
	for _, c := range []struct {
		in   files
		want string
	}{
		{files{"a": strings.Repeat("bad\n", 7), "b": good}, ""},
		{files{"a": strings.Repeat("bad\n", 7), "b": good[2:]}, "7 of the job's 999 records are bad, more than -max-bad 0.7% allows"},
		{files{"a": strings.Repeat("bad\n", 1000)}, "with 30 bad records, an input of this size cannot meet -max-bad 0.7%"},
		{files{"a": ""}, ""},
	} {
		for _, job := range []mapreduce.AnyJob{wordCount(), mapreduce.MapOnly("words", words)} {
			got, _, err := run(t, local.Engine{}, job, c.in, mapreduce.Options{MaxBadShare: 0.007})
			if c.want == "" {
				assert.NoError(t, err)
			} else {
				assert.ErrorContains(t, err, c.want)
				assert.Empty(t, got)
			}
		}
	}
}

func TestASampleHasItsShareWhateverTheWorkers(t *testing.T) {
	many := files{}
	for i := range 200 {
		many[fmt.Sprint(i)] = numbered(100, 101, "")
	}
	for name, c := range map[string]struct {
		in   files
		want int
	}{
		"small": {files{"a": numbered(4000, 4001, "")}, 400}, "large": {files{"a": numbered(300_000, 300_001, "")}, 30_000}, "many": {many, 2000},
	} {
		opts := mapreduce.Options{Input: []string{testjob.Write(t, c.in)}, Sample: 0.1}
		one, result, err := run(t, local.Engine{Workers: 1}, wordCount(), nil, opts)
		require.NoError(t, err)
		several, _, err := run(t, local.Engine{Workers: 16}, wordCount(), nil, opts)
		require.NoError(t, err)
		assert.True(t, maps.Equal(one, several), name)
		assert.InEpsilon(t, c.want, result.Counters[task.Group][task.InputRecords], 0.15, name)
		assert.LessOrEqual(t, len(result.Stats.Tasks), 33, "%s: the other splits are not read", name)
	}
}

func TestAFlowTellsASampleFromAWholeResult(t *testing.T) {
	f := flow.New("f")
	flow.Job(f, mapreduce.ReduceOnly("again", testjob.Sum[string]()), flow.Job(f, wordCount()))
	opts := flow.Options{Options: mapreduce.Options{Input: []string{testjob.Write(t, files{"a": numbered(1000, 1001, "")})}, Output: t.TempDir() + "/out"}}
	read := func(sample float64) (records []int64, _ error) {
		opts.Sample = sample
		statuses, err := f.Run(t.Context(), local.Engine{}, opts)
		for _, s := range slices.DeleteFunc(statuses, func(s flow.Status) bool { return s.Outcome != flow.Succeeded }) {
			records = append(records, s.Counters[task.Group][task.InputRecords])
		}
		return records, err
	}
	records, err := read(0.5)
	require.NoError(t, err)
	assert.InDelta(t, 500, records[0], 60)
	assert.Equal(t, records[0], records[1], "a step's output is not sampled again")
	records, err = read(0)
	require.NoError(t, err)
	assert.Equal(t, []int64{1000, 1000}, records)
	_, err = read(0.5)
	assert.ErrorContains(t, err, "would replace its whole result")
}
