package local_test

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/sluice/sluice/internal/testing/seeded"
	"github.com/sluice/sluice/internal/testing/testjob"
	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/local"
)

type key struct {
	Name string
	N    int `sort:"desc"`
}

func compareKeys(a, b key) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(b.N, a.N)) }

// spread makes many emits of one line, so that small inputs spill.
func spread(line string, emit func(key, int)) error {
	for i := range 10 * len(line) {
		emit(key{line[:min(len(line), i%20)], i%5 - 2}, i*7919%101-50)
	}
	return nil
}

func describe(k key, values []int, shape string) string {
	if shape == "combined" {
		values = []int{mapreduce.Sum(slices.Values(values))}
	}
	return fmt.Sprintf("%q %d %v", k.Name, k.N, values)
}

// reference is map-reduce in memory.
func reference(lines []string, shape string) (output []string) {
	groups := map[key][]int{}
	for _, line := range lines {
		_ = spread(line, func(k key, v int) { groups[k] = append(groups[k], v) })
	}
	for _, k := range slices.SortedFunc(maps.Keys(groups), compareKeys) {
		slices.Sort(groups[k])
		output = append(output, describe(k, groups[k], shape))
	}
	return output
}

func TestEngineEqualsTheReference(t *testing.T) {
	seeded.Check(t, func(r *rapid.T) {
		shape := rapid.SampledFrom([]string{"grouped", "sorted", "combined"}).Draw(r, "shape")
		job := mapreduce.New("j", testjob.Map(spread), testjob.Reduce(func(k key, all iter.Seq[int], emit func(string, mapreduce.None)) error {
			values := slices.Collect(all)
			if shape != "sorted" {
				slices.Sort(values)
			}
			emit(describe(k, values, shape), mapreduce.None{})
			return nil
		}))
		switch shape {
		case "sorted":
			job.SortValues()
		case "combined":
			job.Combine(mapreduce.Add)
		}
		total := rapid.Bool().Draw(r, "total order")
		if total {
			job.TotalOrder()
		}
		in, lines := files{}, []string{}
		for i := range rapid.IntRange(1, 5).Draw(r, "files") {
			some := rapid.SliceOfN(rapid.StringOfN(rapid.RuneFrom([]rune("ab\t\x00\x0b\x0e\\é")), 0, 30, -1), 0, 40).Draw(r, "lines")
			if strings.Contains(strings.Join(some, ""), "\x00") {
				some = slices.Insert(some, 0, "text, not UTF-16")
			}
			in[strconv.Itoa(i)], lines = strings.Join(some, "\n"), append(lines, some...)
		}
		engine := local.Engine{Workers: rapid.IntRange(1, 6).Draw(r, "workers"), Memory: 1 << rapid.IntRange(10, 24).Draw(r, "log memory")}
		reducers := rapid.IntRange(1, 7).Draw(r, "reducers")

		got, _, err := run(t, engine, job, in, mapreduce.Options{Reducers: reducers})
		require.NoError(r, err)
		require.Len(r, got, reducers+1)
		place := map[string]int{}
		for i, line := range reference(lines, shape) {
			place[line+"\n"] = i + 1
		}
		var all []int
		for n := range reducers {
			var part []int
			for line := range strings.Lines(got[fmt.Sprintf("part-%05d", n)]) {
				require.NotZero(r, place[line], "the reference has no line %s", line)
				part = append(part, place[line])
			}
			require.IsIncreasing(r, part)
			all = append(all, part...)
		}
		if !total {
			slices.Sort(all)
		}
		require.IsIncreasing(r, all)
		require.Len(r, all, len(place))
	})
}
