package mapreduce_test

import (
	"bytes"
	"io"
	"iter"
	"log"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/di"
	"github.com/sluice/sluice/internal/testing/testjob"
	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/flow"
	"github.com/sluice/sluice/mapreduce/local"
)

type closesItself struct{ quiet }

func (*closesItself) Close() error { return nil }

type cleansUp struct{}

func (*cleansUp) Reduce(string, iter.Seq[none], mapreduce.Emit[string, none]) error { return nil }
func (*cleansUp) Cleanup(mapreduce.Emit[string, none]) error                        { return nil }

type closesInFlush struct{ quiet }

func (*closesInFlush) Close() error                               { return nil }
func (c *closesInFlush) Flush(mapreduce.Emit[string, none]) error { return c.Close() }

type embedsCloser struct {
	quiet
	io.Closer `inject:""`
}

func TestWorkersThatMayHaveClose(t *testing.T) {
	for _, job := range []*textJob{
		mapreduce.MapOnly("flushes", &closesInFlush{}),
		mapreduce.MapOnly("embeds", &embedsCloser{}).Share(func(c *di.Container) { di.Bind[io.Closer](c, io.NopCloser(nil)) }),
	} {
		_, _, err := run(job, mapreduce.Options{})
		assert.NoError(t, err, job.Name())
	}
}

type (
	noter       interface{ Note(line string) }
	plainTally  struct{ n int }
	lockedTally struct {
		mu sync.Mutex
		n  int
	}
	lineSet map[string]bool
	limits  struct{ limit float64 }
	noting  struct {
		Noter noter `inject:""`
	}
)

func (t *plainTally) Note(string)  { t.n++ }
func (t *lockedTally) Note(string) { t.mu.Lock(); t.n++; t.mu.Unlock() }
func (s lineSet) Note(line string) { s[line] = true }
func (*limits) Note(string)        {}

func (m *noting) Map(line string, _ mapreduce.Emit[string, none]) error {
	m.Noter.Note(line)
	return nil
}

func TestTasksMayNotChangeAValueMadeOutsideWire(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"a", "b"} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(name+"\n"), 0o600))
	}
	outside := func(n noter) func(*di.Container) { return func(c *di.Container) { di.Bind(c, n) } }
	tests := []struct {
		name    string
		wire    func(*di.Container)
		input   string
		refused bool
	}{
		{"a struct", outside(&plainTally{}), dir, true},
		{"a map", outside(lineSet{}), dir, true},
		{"one task", outside(&plainTally{}), filepath.Join(dir, "a"), false},
		{"with a lock", outside(&lockedTally{}), dir, false},
		{"only read", outside(&limits{math.NaN()}), dir, false},
		{"made inside", func(c *di.Container) { di.Bind[noter](c, &plainTally{}) }, dir, false},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			out := filepath.Join(t.TempDir(), "out")
			job := mapreduce.MapOnly("j", &noting{}).Wire(tt.wire)
			_, err := local.Engine{Workers: 1}.Run(t.Context(), job, mapreduce.Options{Input: []string{tt.input}, Output: out})
			if !tt.refused {
				assert.NoError(t, err)
				return
			}
			assert.Regexp(t, `mistakes_test.go:\d+\) is one value for all tasks, and they changed it`, err)
			assert.NoDirExists(t, out)
		})
	}
}

type logsItsKey struct {
	Key string `inject:""`
}

func (m *logsItsKey) Map(string, mapreduce.Emit[string, none]) error {
	log.Print("dialing with ", m.Key)
	slog.Info("dialed", "key", m.Key)
	return nil
}

func TestSecretsAreHiddenInTheStandardLoggers(t *testing.T) {
	var logged bytes.Buffer
	defer log.SetOutput(log.Writer())
	log.SetOutput(&logged)
	_, _, err := run(mapreduce.MapOnly("j", &logsItsKey{}).Secret("key", ""), mapreduce.Options{Params: map[string]string{"key": "swordfish"}})
	require.NoError(t, err)
	assert.Contains(t, logged.String(), "dialing with [secret]")
	assert.Contains(t, logged.String(), "key=[secret]")
	assert.Same(t, &logged, log.Writer(), "the logger is left as it was")
}

type forgotItsTag struct {
	quiet
	Limit int
}

func TestAParameterThatNothingAsksForIsAFault(t *testing.T) {
	job := mapreduce.MapOnly("forgetful", &forgotItsTag{}).Param("limit", 10, "")
	_, _, err := run(job, mapreduce.Options{})
	require.ErrorContains(t, err, "nothing asks for the parameter limit: tag a field `inject:\"limit\"`")

	f := flow.Job(flow.New("flow"), job).Flow()
	_, err = f.Run(t.Context(), local.Engine{}, flow.Options{Options: mapreduce.Options{Input: []string{"in"}, Output: t.TempDir()}})
	require.ErrorContains(t, err, "nothing asks for the parameter limit")
}

func TestSortValuesOnATypedJoinSaysWhatToDo(t *testing.T) {
	side := testjob.Map(func(string, func(string, int)) error { return nil })
	job := mapreduce.InnerJoin("join", testjob.Each[string, mapreduce.Joined[int, int]](), mapreduce.From("a", nil, side), mapreduce.From("b", nil, side))
	_, _, err := run(job.SortValues(), mapreduce.Options{})
	assert.Regexp(t, `mistakes_test.go:\d+: SortValues cannot order the rows .* sort them in the reducer`, err)
}
