package mrtest_test

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"math/rand/v2"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/di"
	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/format"
	"github.com/sluice/sluice/mapreduce/mrtest"
)

type spy struct {
	testing.TB
	message string
}

func (s *spy) Fatal(args ...any) {
	s.message = fmt.Sprint(args...)
	runtime.Goexit()
}

// failure runs test and returns the message that it fails with, if any.
func failure(t *testing.T, test func(testing.TB)) string {
	s, done := &spy{TB: t}, make(chan struct{})
	go func() {
		defer close(done)
		test(s)
	}()
	<-done
	return s.message
}

type runner func(testing.TB, ...mrtest.Option)

func run[K, V, K2, V2 any](job *mapreduce.Job[string, K, V, K2, V2]) runner {
	return func(t testing.TB, options ...mrtest.Option) { mrtest.Run(t, job, sample, options...) }
}

func TestWrongJobsFailAndRightOnesPass(t *testing.T) {
	type measure struct {
		Value float64
		unit  string
	}
	type callback struct{ Done func() }
	distinct := each(func(v []float64) float64 {
		return mapreduce.Sum(slices.Values(slices.Compact(slices.Sorted(slices.Values(v)))))
	})
	noise := each(func([]float64) float64 { return rand.Float64() })
	tests := []struct {
		name         string
		wrong, right runner
		want         []string
	}{
		{
			"a reducer that takes the first value",
			run(mapreduce.New("j", plain, first)), run(mapreduce.New("j", plain, first).SortValues()),
			[]string{"order of values", "SortValues()", "a\t3", "a\t1"},
		},
		{
			"a combiner that averages",
			run(mapreduce.New("j", plain, mean).Combine(func(a, b float64) float64 { return (a + b) / 2 })),
			run(mapreduce.New("j", readings(func(v float64) partial { return partial{v, 1} }), each(meanOfPartials)).Combine(partial.plus)),
			[]string{"associative", "a\t3.25", "a\t3\n"},
		},
		{
			"a combiner that is not commutative",
			run(mapreduce.New("j", plain, first).SortValues().Combine(func(a, _ float64) float64 { return a })),
			run(mapreduce.New("j", plain, first).SortValues().Combine(func(a, b float64) float64 { return min(a, b) })),
			[]string{"combiner"},
		},
		{
			"a mapper that removes duplicates",
			run(mapreduce.New("j", &dedup{}, sum)), run(mapreduce.New("j", &dedup{}, distinct)),
			[]string{"mapper keeps state across records", "a\t12", "a\t13"},
		},
		{
			"a value whose marshaler forgets a field",
			run(mapreduce.New("j", readings(func(v float64) forgetful { return forgetful{v, "m"} }), each(count[forgetful]))),
			run(mapreduce.New("j", readings(func(v float64) measure { return measure{v, "m"} }), each(func(m []measure) string { return m[0].unit }))),
			[]string{"forgetful.Unit is lost on the wire"},
		},
		{
			"a value that cannot be carried",
			run(mapreduce.New("j", readings(func(float64) callback { return callback{} }), each(count[callback]))), nil,
			[]string{"callback.Done"},
		},
		{
			"a top one with any number of reducers",
			run(mapreduce.New("j", plain, &highest{})), run(mapreduce.New("j", plain, &highest{}).Reducers(1)),
			[]string{"state across keys", "Reducers(1)"},
		},
		{
			"randomness", run(mapreduce.New("j", plain, noise)),
			run(mapreduce.New("j", plain, sum).Combine(mapreduce.Add)),
			[]string{"another result each time"},
		},
		{
			"a sum that is printed in full", nil,
			run(mapreduce.New("j", plain, each(func(v []float64) string { return fmt.Sprint(mapreduce.Sum(slices.Values(v))) }))), nil,
		},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			t.Parallel()
			for _, want := range tt.want {
				assert.Contains(t, failure(t, func(t testing.TB) { tt.wrong(t) }), want)
			}
			const seeds = 5
			for seed := uint64(0); seed < seeds && tt.right != nil; seed++ {
				tt.right(t, mrtest.Seed(seed))
			}
		})
	}
}

func TestTinyDifferencesAreNotRounding(t *testing.T) {
	job := mapreduce.New("j", plain, first)
	assert.Contains(t, failure(t, func(t testing.TB) { mrtest.Run(t, job, []string{"a 1e-20", "a 2e-20"}) }), "order of values")
}

type rates interface{ Rate() float64 }

type fixedRate struct {
	rate  float64
	calls *atomic.Int64
}

func (f fixedRate) Rate() float64 {
	if f.calls != nil {
		f.calls.Add(1)
	}
	return f.rate
}

type convert struct {
	Rates  rates              `inject:""`
	Offset float64            `inject:""`
	Skip   mapreduce.File     `inject:",optional"`
	Task   mapreduce.Task     `inject:""`
	Seen   *mapreduce.Counter `inject:""`
	skip   string
}

func (c *convert) Setup() error {
	if c.Skip == nil {
		return nil
	}
	r, err := c.Skip.Open()
	if err != nil {
		return err
	}
	text, err := io.ReadAll(r)
	c.skip = string(text)
	return errors.Join(err, r.Close())
}

func (c *convert) Map(line string, emit func(string, float64)) error {
	c.Seen.Add(1)
	return plain(line, func(station string, v float64) {
		if station != c.skip {
			emit(c.Task.File+"/"+station, v*c.Rates.Rate()+c.Offset)
		}
	})
}

func converter() *mapreduce.Job[string, string, float64, string, float64] {
	return mapreduce.New("convert", &convert{}, sum).Param("offset", 0.0, "").File("skip", "").
		Share(func(c *di.Container) { di.Provide(c, func() rates { panic("the real service was called") }) })
}

func TestTable(t *testing.T) {
	type out = []pair[string, float64]
	with := func(options ...mrtest.Option) []mrtest.Option { return options }
	mrtest.Table(t, converter(), []mrtest.Case[string, string, float64]{
		{Name: "no input"},
		{Name: "records", Input: []string{"a 1", "a 2"}, Want: out{{Key: "input/a", Value: 6}}, Counters: mrtest.Counters{"Seen": 2}},
		{Name: "text", Text: "\xef\xbb\xbfa 1\r\nb 2\ra 3", Want: out{{Key: "input/a", Value: 8}, {Key: "input/b", Value: 4}}},
		{Name: "a case's binding wins", Input: []string{"a 1"}, With: with(mrtest.Bind[rates](fixedRate{rate: 5})), Want: out{{Key: "input/a", Value: 5}}},
		{Name: "by name", Input: []string{"a 1"}, With: with(mrtest.BindName("offset", 1.5)), Want: out{{Key: "input/a", Value: 3.5}}},
		{Name: "parameter", Input: []string{"a 1"}, With: with(mrtest.Param("offset", 10)), Want: out{{Key: "input/a", Value: 12}}},
		{Name: "side file", Input: []string{"a 1", "b 1"}, With: with(mrtest.File("skip", "a")), Want: out{{Key: "input/b", Value: 2}}},
		{Name: "task facts", Input: []string{"a 1"}, With: with(mrtest.Bind(mapreduce.Task{File: "x"})), Want: out{{Key: "x/a", Value: 2}}},
		{Name: "several files", With: with(mrtest.Input("p", "a 1"), mrtest.InputText("q", "a 2")), Want: out{{Key: "p/a", Value: 2}, {Key: "q/a", Value: 4}}},
		{Name: "cmp options", Input: []string{"a 1"}, With: with(mrtest.Compare(cmpopts.EquateApprox(0, 0.1))), Want: out{{Key: "input/a", Value: 2.05}}},
		{Name: "an error", Input: []string{"a 1", "a x"}, Err: "input: record 2"},
		{
			Name: "a bad record leaves no emit", Input: []string{"b x", "a 1"}, With: with(mrtest.MaxBad(1)),
			Want: out{{Key: "input/a", Value: 2}}, Counters: mrtest.Counters{"bad records": 1},
		},
	}, mrtest.Bind[rates](fixedRate{rate: 2}), mrtest.Parallel())
}

func TestUnusedOverridesFail(t *testing.T) {
	tests := []struct {
		name   string
		option mrtest.Option
		want   string
	}{
		{"type", mrtest.Bind(fixedRate{}), "mrtest_test.go:"},
		{"name", mrtest.BindName("ofset", 1.0), "no field uses the override"},
		{"unknown parameter", mrtest.Param("ofset", 1), `no parameter "ofset"`},
		{"unknown side file", mrtest.File("skp", ""), `no side file "skp"`},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			assert.Contains(t, failure(t, func(t testing.TB) { mrtest.Run(t, converter(), nil, tt.option) }), tt.want)
		})
	}
}

func TestOnce(t *testing.T) {
	var calls atomic.Int64
	mrtest.Run(t, converter(), sample, mrtest.Bind[rates](fixedRate{1, &calls}), mrtest.Once())
	assert.EqualValues(t, len(sample), calls.Load())
}

func TestOnePhaseAlone(t *testing.T) {
	emits, counters := mrtest.Map(t, converter(), []string{"b 1", "a 2"}, mrtest.Bind[rates](fixedRate{rate: 2}))
	assert.Equal(t, []pair[string, float64]{{Key: "input/b", Value: 2}, {Key: "input/a", Value: 4}}, emits)
	assert.Equal(t, mrtest.Counters{"Seen": 2}, counters)

	output, _ := mrtest.Reduce(t, mapreduce.New("j", plain, first), "k", []float64{11, 2})
	assert.Equal(t, []pair[string, float64]{{Key: "k", Value: 11}}, output)
	output, _ = mrtest.Reduce(t, mapreduce.New("j", plain, first).SortValues(), "k", []float64{11, 2})
	assert.Equal(t, []pair[string, float64]{{Key: "k", Value: 2}}, output)
}

func TestTextGoesThroughTheFormat(t *testing.T) {
	type row struct {
		Note string
		N    float64
	}
	job := mapreduce.New("j", mapFunc[row, string, float64](func(r row, emit func(string, float64)) error {
		emit(r.Note, r.N)
		return nil
	}), sum).Input(format.CSV[row]())
	got, _ := mrtest.RunText(t, job, "n,note\n1,\"a\nb\"\n2,c\n3,\"a\nb\"\n")
	assert.Equal(t, []pair[string, float64]{{Key: "a\nb", Value: 4}, {Key: "c", Value: 2}}, got)
}

func TestOutputIsCapturedWhenEmitted(t *testing.T) {
	job := mapreduce.New("j", plain, reduceFunc[string, float64, string, []float64](
		func(key string, values iter.Seq[float64], emit func(string, []float64)) error {
			reused := []float64{0}
			for reused[0] = range values {
				emit(key, reused)
			}
			return nil
		}))
	got, _ := mrtest.Run(t, job, []string{"a 1", "a 2"})
	assert.Equal(t, []pair[string, []float64]{{Key: "a", Value: []float64{1}}, {Key: "a", Value: []float64{2}}}, got)
}

// A failing subtest can only be watched from another process.
func TestTableFailuresPointAtTheTest(t *testing.T) {
	const child = "MRTEST_FAILING_TABLE"
	_, _, line, _ := runtime.Caller(0)
	if os.Getenv(child) != "" {
		mrtest.Table(t, mapreduce.New("j", plain, sum), []mrtest.Case[string, string, float64]{
			{Name: "output", Input: []string{"a 1"}, Want: []pair[string, float64]{{Key: "a", Value: 2}}},
			{Name: "no output wanted", Input: []string{"a 1"}},
			{Name: "counter", Counters: mrtest.Counters{"Missing": 1}},
			{Name: "misspelt counter", Counters: mrtest.Counters{"Misspelt": 0}},
			{Name: "no error", Err: "boom"},
			{Name: "another error", Input: []string{"a x"}, Err: "boom"},
		})
		return
	}
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), child+"=1")
	out, err := cmd.CombinedOutput()
	require.Error(t, err)
	assert.Equal(t, 6, strings.Count(string(out), fmt.Sprintf("mrtest_test.go:%d:", line+2)), string(out))
	for _, want := range []string{"output (-want +got)", "counters (-want +got)", `no counter "Misspelt"`, "but the job succeeded", "invalid syntax"} {
		assert.Contains(t, string(out), want)
	}
}

func BenchmarkTenRecords(b *testing.B) {
	job, fake := converter().Combine(mapreduce.Add), mrtest.Bind[rates](fixedRate{rate: 2})
	b.ReportAllocs()
	for b.Loop() {
		mrtest.Run(b, job, sample, fake)
	}
}
