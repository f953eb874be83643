package local_test

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/di"
	"github.com/sluice/sluice/internal/testing/testjob"
	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/local"
)

// tryOn runs job on two files, one task after the other, and gives what it wrote.
func tryOn(t *testing.T, job mapreduce.AnyJob, opts mapreduce.Options) (map[string]string, mapreduce.Result, error) {
	t.Helper()
	opts.Input = []string{testjob.Write(t, map[string]string{"1": "a\nb\n", "2": "c\nbad\nd\n"})}
	opts.Output = t.TempDir() + "/out"
	result, err := local.Engine{Workers: 1}.Run(t.Context(), job, opts)
	return testjob.Read(t, opts.Output, ""), result, err
}

func fourAtOnce(f func()) {
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			for range 500 {
				f()
			}
		})
	}
	wg.Wait()
}

type emitsAtOnce struct{ inFlush bool }

func (m emitsAtOnce) Map(line string, emit func(string, int)) error {
	if emit(line, 1); !m.inFlush {
		fourAtOnce(func() { emit(line, 1) })
	}
	return nil
}

func (m emitsAtOnce) Flush(emit func(string, int)) error {
	if m.inFlush {
		fourAtOnce(func() { emit("last", 1) })
	}
	return nil
}

var ones = testjob.Map(func(line string, emit func(string, int)) error {
	emit(line, 1)
	return nil
})

func TestEmitFromGoroutinesFailsEveryTime(t *testing.T) {
	reducer := testjob.Reduce(func(key string, _ iter.Seq[int], emit func(string, int)) error {
		fourAtOnce(func() { emit(key, 1) })
		return nil
	})
	for name, c := range map[string]struct {
		job    mapreduce.AnyJob
		maxBad int64
	}{
		"map-only":     {job: mapreduce.MapOnly("j", emitsAtOnce{})},
		"shuffled":     {job: mapreduce.New("j", emitsAtOnce{}, testjob.Sum[string]())},
		"combined":     {job: mapreduce.New("j", emitsAtOnce{}, testjob.Sum[string]()).Combine(mapreduce.Add)},
		"with max-bad": {mapreduce.New("j", emitsAtOnce{}, testjob.Sum[string]()), 10},
		"in Flush":     {job: mapreduce.New("j", emitsAtOnce{inFlush: true}, testjob.Sum[string]())},
		"in a reducer": {job: mapreduce.New("j", ones, reducer)},
	} {
		t.Run(name, func(t *testing.T) {
			for range 100 {
				var out strings.Builder
				_, err := local.Engine{}.Run(t.Context(), c.job,
					mapreduce.Options{Input: []string{"-"}, Stdin: strings.NewReader("a\n"), Stdout: &out, MaxBad: c.maxBad})
				require.ErrorContains(t, err, "emit was called from another goroutine")
				require.ErrorContains(t, err, "misuse_test.go:")
			}
		})
	}
}

type countsAtOnce struct {
	Fixed *mapreduce.Counter  `inject:""`
	Named *mapreduce.Counters `inject:""`
	Keep  func(*mapreduce.Counter) *mapreduce.Counter
}

func (m *countsAtOnce) Map(string, func(string, int)) error {
	fourAtOnce(func() {
		m.Fixed.Add(1)
		m.Named.Get("named").Add(1)
	})
	m.Keep(m.Named.Get("kept")).Add(1)
	return nil
}

func TestCountersAreRightFromAnyGoroutineAtAnyTime(t *testing.T) {
	var first *mapreduce.Counter
	_, result, err := tryOn(t, mapreduce.MapOnly("j", &countsAtOnce{Keep: func(c *mapreduce.Counter) *mapreduce.Counter {
		first = cmp.Or(first, c)
		return first
	}}), mapreduce.Options{})
	require.NoError(t, err)
	assert.Equal(t, map[string]int64{"Fixed": 10_000, "named": 10_000, "kept": 5}, result.Counters["j"])
}

func TestAnEmitKeptFromAnEarlierTaskFails(t *testing.T) {
	var kept func(string, int)
	use := func(key string, emit func(string, int)) error {
		if kept == nil {
			kept = emit
		}
		kept(key, 1)
		return nil
	}
	reducer := testjob.Reduce(func(key string, _ iter.Seq[int], emit func(string, int)) error { return use(key, emit) })
	for name, job := range map[string]mapreduce.AnyJob{
		"map-only":     mapreduce.MapOnly("j", testjob.Map(use)),
		"shuffled":     mapreduce.New("j", testjob.Map(use), testjob.Sum[string]()),
		"in a reducer": mapreduce.New("j", ones, reducer).Reducers(3),
	} {
		for _, maxBad := range []int64{0, 1} {
			kept = nil
			files, _, err := tryOn(t, job, mapreduce.Options{MaxBad: maxBad})
			assert.ErrorContains(t, err, "emit was called after its task had ended", name)
			assert.Empty(t, files, name)
		}
	}
}

func TestValuesBelongToTheirOwnKey(t *testing.T) {
	var last iter.Seq[int]
	var next func() (int, bool)
	for name, c := range map[string]struct {
		sum  func(values iter.Seq[int]) int
		want string
	}{
		"kept for the next key": {func(values iter.Seq[int]) (sum int) {
			if last != nil {
				sum = mapreduce.Sum(last)
			}
			last = values
			return sum
		}, "only during its own Reduce"},
		"pulled, and left open": {func(values iter.Seq[int]) (first int) {
			next, _ = iter.Pull(values)
			first, _ = next()
			return first
		}, "still being ranged over"},
		"pulled, and stopped": {func(values iter.Seq[int]) int {
			next, stop := iter.Pull(values)
			defer stop()
			first, _ := next()
			return first
		}, ""},
	} {
		files, _, err := tryOn(t, mapreduce.New("j", ones, testjob.Reduce(func(key string, values iter.Seq[int], emit func(string, int)) error {
			emit(key, c.sum(values))
			return nil
		})), mapreduce.Options{})
		if c.want == "" {
			require.NoError(t, err, name)
			assert.Equal(t, "a\t1\nb\t1\nbad\t1\nc\t1\nd\t1\n", files["part-00000"])
		} else {
			assert.ErrorContains(t, err, c.want, name)
		}
	}
}

// gatherer emits two records at a time.
type gatherer struct {
	checksFirst bool
	held        []string
}

func (g *gatherer) Map(line string, emit func(string, int)) error {
	if line != "bad" || !g.checksFirst {
		if g.held = append(g.held, line); len(g.held) == 2 {
			_ = g.Flush(emit)
		}
	}
	if line == "bad" {
		return mapreduce.Bad(errors.New("no good"))
	}
	return nil
}

func (g *gatherer) Flush(emit func(string, int)) error {
	for _, line := range g.held {
		emit(line, 1)
	}
	g.held = nil
	return nil
}

func TestABadRecordTakesNoOtherRecordsEmitsAlong(t *testing.T) {
	_, _, err := tryOn(t, mapreduce.New("j", &gatherer{}, testjob.Sum[string]()), mapreduce.Options{MaxBad: 9})
	assert.ErrorContains(t, err, "line 2: no good (a mapper that has Flush")

	files, _, err := tryOn(t, mapreduce.New("j", &gatherer{checksFirst: true}, testjob.Sum[string]()), mapreduce.Options{MaxBad: 9})
	require.NoError(t, err)
	assert.Equal(t, "a\t1\nb\t1\nc\t1\nd\t1\n", files["part-00000"])
}

func TestASecretIsHiddenWhereverTextLeaves(t *testing.T) {
	const token = `s3cr3t-"tok"-0123456789`
	for _, pad := range []int{0, 190, 390} { // messages cut text at 200 and 400 bytes
		text := strings.Repeat("x", pad) + token
		twice := testjob.Map(func(_ string, emit func(string, int)) error {
			emit(text, 1)
			emit(text, 1)
			return nil
		})
		refuse := testjob.Reduce(func(string, iter.Seq[int], func(string, int)) error { return errors.New("no") })
		bad := testjob.Map(func(line string, _ func(string, int)) error { return mapreduce.Bad(fmt.Errorf("%.400q", line)) })
		for name, job := range map[string]*mapreduce.Job[string, string, int, string, int]{
			"Combine":    mapreduce.New("j", twice, testjob.Sum[string]()).Combine(func(int, int) int { panic("no") }),
			"Reduce":     mapreduce.New("j", twice, refuse),
			"OutputBy":   mapreduce.MapOnly("j", twice).OutputBy(func(key string, _ int) string { return "_" + key }),
			"bad record": mapreduce.MapOnly("j", bad),
		} {
			out := t.TempDir() + "/out"
			job.Secret("token", "").Statics(new(struct {
				Token string `inject:""`
			}))
			_, err := local.Engine{}.Run(t.Context(), job, mapreduce.Options{
				Input: []string{"-"}, Stdin: strings.NewReader(text), Output: out, MaxBad: 1, Params: map[string]string{"token": token},
			})
			shown := fmt.Sprint(err, testjob.Read(t, out, ""))
			assert.NotContains(t, shown, token[:4], name)
			if pad == 0 {
				assert.Contains(t, shown, "[secret]", name)
			}
		}
	}
}

type connections struct{ closed bool }

func (c *connections) Close() { c.closed = true }

type usesConnections struct {
	Pool *connections `inject:""`
}

func (u *usesConnections) Map(line string, emit func(string, bool)) error {
	emit(line, u.Pool.closed)
	return nil
}

var packagePool connections

func TestTasksMayNotCloseOneValueBetweenThem(t *testing.T) {
	fresh := func() *connections { return new(connections) }
	for name, c := range map[string]struct {
		constructor func() *connections
		fails       bool
	}{
		"one for each task":  {fresh, false},
		"made once":          {sync.OnceValue(fresh), true},
		"a package variable": {func() *connections { return &packagePool }, true},
	} {
		job := mapreduce.MapOnly("j", &usesConnections{}).Wire(func(in *di.Container) { di.Provide(in, c.constructor) })
		if _, _, err := tryOn(t, job, mapreduce.Options{}); c.fails {
			assert.ErrorContains(t, err, "provide it in Share", name)
		} else {
			assert.NoError(t, err, name)
		}
	}
}

type forgetsTags struct {
	One  *mapreduce.Counter
	Many *mapreduce.Counters
}

func (f *forgetsTags) Map(line string, _ func(string, int)) error {
	if line == "one" {
		f.One.Add(1)
	}
	f.Many.Get(line)
	return nil
}

func TestACounterWithNoTagSaysSo(t *testing.T) {
	for _, line := range []string{"one", "many"} {
		_, err := local.Engine{}.Run(t.Context(), mapreduce.MapOnly("j", &forgetsTags{}),
			mapreduce.Options{Input: []string{"-"}, Stdin: strings.NewReader(line), Stdout: io.Discard})
		assert.ErrorContains(t, err, "the counter is nil: tag its field `inject")
	}
}
