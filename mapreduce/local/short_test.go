package local_test

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/sluice/sluice/internal/testing/seeded"
	"github.com/sluice/sluice/internal/testing/testjob"
	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/local"
)

// keyAndNumber reads lines such as "3 17".
var keyAndNumber = mapreduce.MapFunc(func(line string, emit func(int, int)) error {
	var key, n int
	_, err := fmt.Sscan(line, &key, &n)
	emit(key, n)
	return err
})

// drawPairs makes a folder of files for keyAndNumber, and gives their pairs in order.
func drawPairs(t *testing.T, r *rapid.T, label string) (dir string, pairs [][2]int) {
	files := map[string]string{"0": ""}
	for i, key := range rapid.SliceOfN(rapid.IntRange(0, 5), 0, 90).Draw(r, label) {
		pairs = append(pairs, [2]int{key, i})
		files[fmt.Sprint(i%3)] += fmt.Sprintln(key, i)
	}
	slices.SortFunc(pairs, func(a, b [2]int) int { return slices.Compare(a[:], b[:]) })
	return testjob.Write(t, files), pairs
}

func linesOf(t require.TestingT, job mapreduce.AnyJob, opts mapreduce.Options) []string {
	var out strings.Builder
	opts.Stdout = &out
	_, err := local.Engine{Workers: 2}.Run(context.Background(), job, opts)
	require.NoError(t, err)
	return slices.Collect(strings.Lines(out.String()))
}

func TestAggregateAndTopEqualPlainLoops(t *testing.T) {
	seeded.Check(t, func(r *rapid.T) {
		dir, pairs := drawPairs(t, r, "keys")
		opts := mapreduce.Options{Input: []string{dir}}
		var sums [6]int
		var all, totals []string
		for i, p := range pairs {
			all = append(all, fmt.Sprintf("%d\t%d\n", p[0], p[1]))
			if sums[p[0]] += p[1]; i == len(pairs)-1 || pairs[i+1][0] != p[0] {
				totals = append(totals, fmt.Sprintf("%d\t%d\n", p[0], sums[p[0]]))
			}
		}
		require.Equal(r, totals, linesOf(r, mapreduce.Aggregate("sum", keyAndNumber, mapreduce.Add), opts))

		k := rapid.IntRange(1, 40).Draw(r, "k")
		slices.Sort(all) // ties go by the text of the value
		require.Equal(r, all[:min(k, len(all))], linesOf(r, mapreduce.Top("top", k, keyAndNumber), opts))
	})
}

func TestTypedJoinsEqualNestedLoops(t *testing.T) {
	type row = mapreduce.Joined[int, int]
	seeded.Check(t, func(r *rapid.T) {
		leftDir, lefts := drawPairs(t, r, "left")
		rightDir, rights := drawPairs(t, r, "right")
		outer, stopsEarly := rapid.Bool().Draw(r, "outer"), rapid.Bool().Draw(r, "stops early")
		var want []string
		add := func(key int, left, right any) {
			if line := fmt.Sprintf("%d\t\t\n", key); !stopsEarly {
				want = append(want, fmt.Sprintf("%d\t%v\t%v\n", key, left, right))
			} else if !slices.Contains(want, line) {
				want = append(want, line)
			}
		}
		for _, l := range lefts {
			for _, r := range rights {
				if l[0] == r[0] {
					add(l[0], l[1], r[1])
				}
			}
			if outer && !slices.ContainsFunc(rights, func(r [2]int) bool { return l[0] == r[0] }) {
				add(l[0], l[1], "")
			}
		}
		for _, r := range rights {
			if outer && !slices.ContainsFunc(lefts, func(l [2]int) bool { return l[0] == r[0] }) {
				add(r[0], "", r[1])
			}
		}

		join := mapreduce.InnerJoin[int, int, int, int, row, mapreduce.Reducer[int, row, int, row]]
		if outer {
			join = mapreduce.OuterJoin
		}
		job := join("join", mapreduce.ReduceFunc(func(key int, rows iter.Seq[row], emit func(int, row)) error {
			for row := range rows {
				if stopsEarly {
					break
				}
				emit(key, row)
			}
			if stopsEarly {
				emit(key, row{})
			}
			return nil
		}), mapreduce.From("left", nil, keyAndNumber), mapreduce.From("right", nil, keyAndNumber))
		got := linesOf(r, job, mapreduce.Options{Sources: map[string][]string{"left": {leftDir}, "right": {rightDir}}, Reducers: 2})
		require.Equal(r, slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(got)))
	})
}

type stamps struct {
	Day time.Time `inject:""`
}

func (s *stamps) Map(_ string, emit func(string, mapreduce.None)) error {
	emit(s.Day.Weekday().String(), mapreduce.None{})
	return nil
}

func TestARequiredParameterHasNoDefault(t *testing.T) {
	job := mapreduce.MapOnly("stamp", &stamps{}).Param("day", mapreduce.Required[time.Time]{}, "the day to stamp")
	_, _, err := tryOn(t, job, mapreduce.Options{})
	assert.EqualError(t, err, "job stamp needs -day (the day to stamp)")
	files, _, err := tryOn(t, job, mapreduce.Options{Params: map[string]string{"day": "2027-01-04"}})
	require.NoError(t, err)
	assert.Equal(t, "Monday\nMonday\n", files["part-00000"])
}
