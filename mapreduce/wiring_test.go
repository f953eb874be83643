package mapreduce_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"net/netip"
	"net/url"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/di"
	"github.com/sluice/sluice/internal/testing/testjob"
	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/format"
	"github.com/sluice/sluice/mapreduce/local"
)

type none = mapreduce.None

// with is a mapper and a reducer that print their injected fields.
type with[T any] struct {
	Fields *T `inject:""`
}

func (w *with[T]) Map(_ string, emit mapreduce.Emit[string, none]) error {
	emit(fmt.Sprint("map ", *w.Fields), none{})
	return nil
}

func (w *with[T]) Reduce(key string, _ iter.Seq[none], emit mapreduce.Emit[string, none]) error {
	emit(fmt.Sprint(key, " reduce ", *w.Fields), none{})
	return nil
}

type textJob = mapreduce.Job[string, string, none, string, none]

func fresh[T any](c *di.Container) { di.Bind(c, new(T)) }

func both[T any]() *textJob  { return mapreduce.New("j", &with[T]{}, &with[T]{}).Wire(fresh[T]) }
func alone[T any]() *textJob { return mapreduce.MapOnly("j", &with[T]{}).Wire(fresh[T]) }

func run(job mapreduce.AnyJob, opts mapreduce.Options) (string, mapreduce.Result, error) {
	var out bytes.Buffer
	if opts.Stdout = &out; opts.Input == nil {
		opts.Input, opts.Stdin = []string{"-"}, strings.NewReader("x")
	}
	result, err := local.Engine{Workers: 2}.Run(context.Background(), job, opts)
	return strings.TrimSuffix(out.String(), "\n"), result, err
}

type quiet struct{}

func (quiet) Map(string, mapreduce.Emit[string, none]) error { return nil }

type wrongSetup struct{ quiet }

func (*wrongSetup) Setup() {}

type wrongFlush struct{ quiet }

func (*wrongFlush) Flush(mapreduce.Emit[string, int]) error { return nil }

type (
	SetupA    struct{}
	SetupB    struct{}
	twoSetups struct {
		quiet
		SetupA
		SetupB
	}
)

func (SetupA) Setup() error { return nil }
func (SetupB) Setup() error { return nil }

type sharing struct {
	quiet
	inner struct{ seen any }
	since time.Time
}

type threeFaults struct {
	wrongFlush
	Clock   fmt.Stringer `inject:""`
	MinYear string       `inject:""`
}

func TestEveryFaultComesBeforeAnyInput(t *testing.T) {
	type named struct {
		Region string `inject:""`
	}
	type facts struct {
		Task mapreduce.Task `inject:""`
	}
	type row struct{ A int }
	region := func(c *di.Container) { di.BindName(c, "region", "eu") }
	outside, shared := &facts{}, &sharing{since: time.Now()}
	shared.inner.seen = map[string]bool{}
	tests := []struct {
		name string
		job  mapreduce.AnyJob
		want []string
	}{
		{"three at once", mapreduce.MapOnly("j", &threeFaults{}).Param("minYear", 0, ""), []string{"threeFaults.Clock", "threeFaults.MinYear", "Flush(mapreduce.Emit[string, mapreduce.None]) error"}},
		{"Setup", mapreduce.MapOnly("j", &wrongSetup{}), []string{"Setup() error"}},
		{"Close", mapreduce.MapOnly("j", &closesItself{}), []string{"closesItself has a method Close, which no task calls", "Flush("}},
		{"Cleanup", mapreduce.New("j", quiet{}, &cleansUp{}), []string{"cleansUp has a method Cleanup, which no task calls"}},
		{"ambiguous Setup", mapreduce.MapOnly("j", &twoSetups{}), []string{"embeds several"}},
		{"shared field", mapreduce.MapOnly("j", shared), []string{"sharing.inner.seen holds a map", "Setup"}},
		{"nil mapper", mapreduce.MapOnly("j", (*wrongSetup)(nil)), []string{"the mapper is nil"}},
		{"other phase only", mapreduce.New("j", quiet{}, &with[named]{}).Wire(fresh[named]).WireMap(region), []string{"named.Region: no phase can fill it"}},
		{"shared value wants a task", mapreduce.MapOnly("j", &with[facts]{}).Share(fresh[facts]), []string{"facts.Task"}},
		{"one struct for all tasks", mapreduce.MapOnly("j", &with[facts]{}).Wire(func(c *di.Container) { di.Bind(c, outside) }), []string{"every task would fill at once"}},
		{"bound twice", alone[named]().Wire(region).WireMap(region), []string{"region", "wiring_test.go:"}},
		{"panic in Wire", alone[named]().Wire(func(*di.Container) { panic("boom") }), []string{"panic: boom"}},
		{"no format", mapreduce.MapOnly("j", testjob.Map(func(row, func(int, int)) error { return nil })), []string{"Input(format.CSV["}},
		{"key", mapreduce.ReduceOnly("j", testjob.Each[struct{ Tags []string }, int]()), []string{"the mapper's key", "Tags"}},
		{"unsortable value", mapreduce.ReduceOnly("j", testjob.Each[int, map[int]int]()).SortValues(), []string{"the mapper's value"}},
		{"map-only", alone[none]().SortValues().Reducers(1), []string{"SortValues needs a reducer", "Reducers needs a reducer", "wiring_test.go:"}},
		{"two partitioners", both[none]().TotalOrder().PartitionBy(strings.ToLower), []string{"keep one"}},
		{"flags", alone[none]().Param("output", "", "").Param("aB", 1, "").File("a-b", "").Param("c", []int{}, ""), []string{"-output is a flag of every job", "-a-b is declared twice", "[]int"}},
		{"statics", alone[none]().Statics(3, &named{}), []string{"not int", "named.Region"}},
		{"name", mapreduce.MapOnly("my job", quiet{}), []string{`job name "my job"`}},
		{"empty join", mapreduce.Join("j", testjob.Sum[int]()), []string{"1 to 26 sources"}},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			_, _, err := run(tt.job, mapreduce.Options{Input: []string{"-"}, Stdin: iotest.ErrReader(errors.New("input was read"))})
			for _, want := range tt.want {
				require.ErrorContains(t, err, want)
			}
			assert.NotContains(t, err.Error(), "input was read")
			assert.NotContains(t, err.Error(), "since")
		})
	}
}

func TestInjection(t *testing.T) {
	type phased struct {
		A string `inject:""`
		B int    `inject:""`
	}
	type facts struct {
		Task mapreduce.Task `inject:""`
	}
	type params struct {
		Wait time.Duration `inject:""`
		Day  time.Time     `inject:""`
		Addr netip.Addr    `inject:""`
		Size uint8         `inject:""`
		Fast bool          `inject:""`
	}
	typed := alone[params]().Param("wait", time.Second, "").Param("day", time.Time{}, "").Param("addr", netip.Addr{}, "").
		Param("size", uint8(7), "").Param("fast", false, "")
	dir := testjob.Write(t, map[string]string{"a/b.txt": "x"})
	tests := []struct {
		name string
		job  *textJob
		opts mapreduce.Options
		want string
	}{
		{
			"each phase's own", both[phased]().WireMap(func(c *di.Container) { di.Bind(c, "a") }).WireReduce(func(c *di.Container) { di.Bind(c, 2) }),
			mapreduce.Options{}, "map {a 0} reduce { 2}",
		},
		{"facts", both[facts](), mapreduce.Options{Input: []string{dir}}, "map {{map 0 0 a/b.txt " + dir + "/a/b.txt 1 1}} reduce {{reduce 0 0   1 1}}"},
		{"facts of a file", alone[facts](), mapreduce.Options{Input: []string{dir + "/a/b.txt"}}, "map {{map 0 0 b.txt " + dir + "/a/b.txt 1 1}}"},
		{
			"parameters", typed, mapreduce.Options{Params: map[string]string{"wait": "2m", "day": "2027-01-02", "addr": "::1", "fast": "true"}},
			"map {2m0s 2027-01-02 00:00:00 +0000 UTC ::1 7 true}",
		},
		{"a parameter out of range", typed, mapreduce.Options{Params: map[string]string{"size": "256"}}, `-size "256": want a value of type uint8, in decimal and within its range`},
		{"an unknown parameter", typed, mapreduce.Options{Params: map[string]string{"sise": "1"}}, `job j has no parameter "sise"`},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			got, _, err := run(tt.job, tt.opts)
			if err != nil {
				got = err.Error()
			}
			assert.Equal(t, tt.want, got)
		})
	}
}

// resource counts how often it is made and closed.
type resource struct {
	Made   *mapreduce.Counter  `inject:""`
	Others *mapreduce.Counters `inject:""`
}

func (r *resource) Close() error {
	r.Others.Get("closed").Add(1)
	return nil
}

func newResource(r resource) *resource {
	r.Made.Add(1)
	return &r
}

func TestLifetimes(t *testing.T) {
	provide := func(c *di.Container) { di.Provide(c, newResource) }
	job := func() *textJob { return mapreduce.New("j", &with[resource]{}, testjob.Each[string, none]()) }
	in := testjob.Write(t, map[string]string{"1": "a\nb", "2": "c", "3": "d", "empty": ""})
	for want, job := range map[int64]*textJob{3: job().Wire(provide), 1: job().Share(provide)} {
		_, result, err := run(job, mapreduce.Options{Input: []string{in}})
		require.NoError(t, err)
		assert.Equal(t, map[string]int64{"Made": want, "closed": want}, result.Counters["j"])
	}
}

type config struct {
	Name string `inject:""`
}

var settings config

func TestRunsThatShareAStaticDoNotOverlap(t *testing.T) {
	jobs := []*textJob{
		mapreduce.MapOnly("j", testjob.Map(func(_ string, emit func(string, none)) error {
			time.Sleep(time.Millisecond)
			emit("map {"+settings.Name+"}", none{})
			return nil
		})).Param("name", "", "").Statics(&settings),
		mapreduce.MapOnly("j", &with[config]{}).Param("name", "", "").Share(func(c *di.Container) { di.Bind(c, &settings) }),
	}
	var wg sync.WaitGroup
	for i, name := range strings.Fields("a b c d e f") {
		wg.Go(func() {
			got, _, err := run(jobs[i%2], mapreduce.Options{Params: map[string]string{"name": name}})
			assert.NoError(t, err)
			assert.Equal(t, "map {"+name+"}", got)
		})
	}
	wg.Wait()
}

type leaky struct {
	Key      string              `inject:""`
	Log      *slog.Logger        `inject:""`
	Counters *mapreduce.Counters `inject:""`
}

func (l *leaky) Map(string, mapreduce.Emit[string, none]) error {
	l.Log.With("a", l.Key).Info("using "+l.Key, "b", []byte(l.Key), slog.Group("g", "c", struct{ K string }{l.Key}))
	l.Counters.Get(l.Key).Add(1)
	return fmt.Errorf("GET /?key=%s with %q failed", url.QueryEscape(l.Key), l.Key)
}

func TestSecretsNeverShow(t *testing.T) {
	job := mapreduce.MapOnly("j", &leaky{}).Secret("key", "the key")
	_, _, err := run(job, mapreduce.Options{})
	require.ErrorContains(t, err, "set $KEY, or give -key-file")

	var log bytes.Buffer
	_, result, err := run(job, mapreduce.Options{Params: map[string]string{"key": `hunter "2"`}, Logger: slog.New(slog.NewJSONHandler(&log, nil))})
	shown := fmt.Sprint(err, result, &log)
	assert.NotContains(t, shown, "hunter")
	assert.Equal(t, 7, strings.Count(shown, "[secret]"), shown)
}

type sideRows struct {
	Rows mapreduce.File `inject:""`
}

func (s *sideRows) Map(_ string, emit mapreduce.Emit[int, none]) error {
	for row, err := range mapreduce.Records(s.Rows, format.CSV[struct{ A, B int }]()) {
		if err != nil {
			return err
		}
		emit(row.A, none{})
	}
	return nil
}

func TestSideFiles(t *testing.T) {
	job := mapreduce.MapOnly("j", &sideRows{}).File("rows", "some rows")
	dir := testjob.Write(t, map[string]string{"good/1": "a,b\n1,2\n", "good/2": "B;A\n3;4\n", "good/_SUCCESS": "", "bad.csv": "a,b\n1,2\nx,3\n"})
	got, _, err := run(job, mapreduce.Options{Files: map[string]string{"rows": dir + "/good"}})
	require.NoError(t, err)
	assert.Equal(t, "1\n4", got)

	_, _, err = run(job, mapreduce.Options{Files: map[string]string{"rows": dir + "/bad.csv"}, MaxBad: 5})
	require.ErrorContains(t, err, "bad.csv: line 3")
	_, _, err = run(job, mapreduce.Options{})
	require.ErrorContains(t, err, "needs the side file -rows (some rows)")
}

func TestZeroCountersAreSafeForConcurrentUse(t *testing.T) {
	var one mapreduce.Counter
	var many mapreduce.Counters
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			for range 1000 {
				one.Add(1)
				many.Get("a").Add(2)
			}
		})
	}
	wg.Wait()
	assert.Equal(t, []int64{4000, 8000}, []int64{one.Value(), many.Get("a").Value()})
}
