package local_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"iter"
	"math/rand/v2"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/iotest"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/testing/testjob"
	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/format"
	"github.com/sluice/sluice/mapreduce/local"
)

// overlap measures how many calls of stay are in progress at once.
type overlap struct {
	mu        sync.Mutex
	now, most int
}

func (o *overlap) add(n int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.now += n
	o.most = max(o.most, o.now)
}

func (o *overlap) stay() {
	o.add(1)
	time.Sleep(30 * time.Millisecond) // gives other tasks the chance to start
	o.add(-1)
}

func stayingJob[I any](o *overlap) *mapreduce.Job[I, string, int, string, int] {
	return mapreduce.MapOnly("j", testjob.Map(func(I, func(string, int)) error { o.stay(); return nil }))
}

func copies(n int, ext, text string) files {
	in := files{}
	for i := range n {
		in[strconv.Itoa(i)+ext] = text
	}
	return in
}

// longZstd compresses a line as zstd --long does from a pipe.
func longZstd(t *testing.T) string {
	frame, err := (&zstd.Header{WindowSize: 32 << 20}).AppendTo(nil)
	require.NoError(t, err)
	return string(frame) + "\x11\x00\x00x\n" // a last block of two plain bytes
}

type hungryInput struct {
	mapreduce.Input[format.File]
}

func (hungryInput) ReaderMemory(mapreduce.Split) int64 { return 1 << 30 }

type hungryOutput struct {
	mapreduce.Output[mapreduce.Pair[string, int]]
}

func (hungryOutput) WriterMemory() int64 { return 1 << 30 }

func TestTasksThatNeedMuchMemoryRunAlone(t *testing.T) {
	large := strings.Repeat("x", 3<<20)
	lines := func(o *overlap) mapreduce.AnyJob { return stayingJob[string](o) }
	tests := map[string]struct {
		in   files
		job  func(*overlap) mapreduce.AnyJob
		opts mapreduce.Options
	}{
		"a zstd window": {in: copies(4, ".zst", longZstd(t)), job: lines},
		"a compressor":  {in: copies(4, "", "x"), job: lines, opts: mapreduce.Options{Compress: "zstd"}},
		"whole files": {in: copies(4, "", large), job: func(o *overlap) mapreduce.AnyJob {
			return stayingJob[format.File](o).Input(format.WholeFile())
		}},
		"a reader that says so": {in: copies(4, "", "x"), job: func(o *overlap) mapreduce.AnyJob {
			return stayingJob[format.File](o).Input(hungryInput{format.WholeFile()})
		}},
		"a writer that says so": {in: copies(4, "", "x"), job: func(o *overlap) mapreduce.AnyJob {
			return stayingJob[string](o).Output(hungryOutput{format.CSV[mapreduce.Pair[string, int]]()})
		}},
		"large emits": {in: copies(4, "", "x"), job: func(o *overlap) mapreduce.AnyJob {
			return mapreduce.New("j", testjob.Map(func(_ string, emit func(int, string)) error {
				emit(0, large)
				o.stay()
				return nil
			}), testjob.Each[int, string]())
		}},
		"reducers of large values": {in: files{"in": numbers(4)}, opts: mapreduce.Options{Reducers: 4}, job: func(o *overlap) mapreduce.AnyJob {
			return mapreduce.New("j", testjob.Map(func(line string, emit func(string, string)) error { emit(line, large); return nil }),
				testjob.Reduce(func(string, iter.Seq[string], func(int, int)) error { o.stay(); return nil }))
		}},
	}
	for name, tt := range tests {
		t.Run(name, func(t *testing.T) {
			var o overlap
			_, _, err := run(t, local.Engine{Workers: 4, Memory: 16 << 20}, tt.job(&o), tt.in, tt.opts)
			require.NoError(t, err)
			assert.Equal(t, 1, o.most)
		})
	}
	t.Run("the jobs of a flow", func(t *testing.T) {
		var o overlap
		var wg sync.WaitGroup
		engine, in := local.Engine{Workers: 4, Memory: 16 << 20}.Divide(3), testjob.Write(t, copies(2, ".zst", longZstd(t)))
		for range 3 {
			wg.Go(func() {
				_, err := engine.Run(t.Context(), lines(&o), mapreduce.Options{Input: []string{in}, Stdout: io.Discard})
				assert.NoError(t, err)
			})
		}
		wg.Wait()
		assert.Equal(t, 1, o.most)
	})
}

func TestTasksThatWaitGetAllTheWorkers(t *testing.T) {
	const workers = 100
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var waiting atomic.Int64
	all := make(chan struct{})
	job := mapreduce.MapOnly("j", testjob.Map(func(string, func(int, int)) error {
		if waiting.Add(1) == workers {
			close(all)
		}
		select {
		case <-all:
		case <-ctx.Done():
		}
		return nil
	}))
	in := []string{testjob.Write(t, copies(workers, "", "x"))}
	_, err := local.Engine{Workers: workers, Memory: workers * 4 << 20}.Run(ctx, job, mapreduce.Options{Input: in, Stdout: io.Discard})
	require.NoError(t, err)
}

// spilled runs job on one line, and returns how many bytes it wrote to temporary files.
func spilled(t *testing.T, e local.Engine, job mapreduce.AnyJob, reducers int) int64 {
	result, err := e.Run(t.Context(), job, mapreduce.Options{Input: []string{"-"}, Stdin: strings.NewReader("x"), Stdout: io.Discard, Reducers: reducers})
	require.NoError(t, err)
	return result.Counters["Sluice framework"]["spilled bytes"]
}

func TestDefaultMemoryFollowsTheLimitOfTheProcess(t *testing.T) {
	value := strings.Repeat("x", 10_000)
	job := mapreduce.New("j", testjob.Map(func(_ string, emit func(int, string)) error {
		for i := range 2000 {
			emit(i, value)
		}
		return nil
	}), testjob.Each[int, string]())
	assert.Zero(t, spilled(t, local.Engine{}, job, 1))
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(128 << 20))
	assert.Positive(t, spilled(t, local.Engine{}, job, 1))
}

func TestLargeSortedValuesAreSpilledAtMostTwice(t *testing.T) {
	const count, size = 200, 100 << 10
	r := rand.New(rand.NewPCG(1, 2))
	values := make([]string, count)
	for i := range values { // some differ early, some only at the end, and some not at all
		same := []int{0, 1023, 1024, 2000, size}[r.IntN(5)]
		values[i] = strings.Repeat("x", same) + strconv.Itoa(r.IntN(30)) + strings.Repeat("y", (size-same)*min(r.IntN(9), 1))
	}
	var got []string
	job := mapreduce.New("j", testjob.Map(func(_ string, emit func(int, string)) error {
		for _, v := range values {
			emit(0, v)
		}
		return nil
	}), testjob.Reduce(func(_ int, values iter.Seq[string], _ func(int, int)) error {
		got = slices.Collect(values)
		return nil
	})).SortValues()
	assert.LessOrEqual(t, spilled(t, local.Engine{Memory: 16 << 20}, job, 1), int64(2*count*size))
	assert.True(t, slices.Equal(slices.Sorted(slices.Values(values)), got), "the values are not in order")
}

func TestManyReducersCostNoMoreDisk(t *testing.T) {
	const records = 200_000
	var sum atomic.Int64
	job := mapreduce.New("j", testjob.Map(func(_ string, emit func(int, int)) error {
		for i := range records {
			emit(i, 1)
		}
		return nil
	}), testjob.Reduce(func(_ int, values iter.Seq[int], _ func(int, int)) error {
		sum.Add(int64(mapreduce.Sum(values)))
		return nil
	}))
	assert.Less(t, spilled(t, local.Engine{Memory: 1 << 20, Workers: 8}, job, 20_000), int64(2*18*records))
	assert.EqualValues(t, records, sum.Load())
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, syscall.ENOSPC }

// careless is a format that passes on only the text of errors.
type careless struct{ w io.Writer }

func (careless) Create(w io.Writer) (mapreduce.Writer[mapreduce.Pair[string, int]], error) {
	return careless{w}, nil
}

func (c careless) Write(*mapreduce.Pair[string, int]) error {
	if _, err := c.w.Write([]byte("x")); err != nil {
		return errors.New(err.Error())
	}
	return nil
}

func (careless) Close() error { return nil }

func TestNoRecordIsBlamedForAFailureOfStorage(t *testing.T) {
	text, missing := numbers(100_000), filepath.Join(t.TempDir(), "missing")
	byLine := func(line string, _ int) string { return line[:1] }
	tests := map[string]struct {
		job   mapreduce.AnyJob
		opts  mapreduce.Options
		cause string
	}{
		"the temporary disk":    {wordCount(), mapreduce.Options{}, missing},
		"records for folders":   {mapreduce.MapOnly("j", words).OutputBy(byLine), mapreduce.Options{Output: filepath.Join(t.TempDir(), "out")}, missing},
		"a mapper's output":     {mapreduce.MapOnly("j", words), mapreduce.Options{}, syscall.ENOSPC.Error()},
		"a reducer's output":    {wordCount(), mapreduce.Options{}, syscall.ENOSPC.Error()},
		"compressed output":     {mapreduce.MapOnly("j", words), mapreduce.Options{Compress: "gzip"}, syscall.ENOSPC.Error()},
		"a format's output":     {wordCount().Output(careless{}), mapreduce.Options{}, syscall.ENOSPC.Error()},
		"the disk that is read": {wordCount(), mapreduce.Options{Stdin: io.MultiReader(bytes.NewBufferString("a\nb"), iotest.ErrReader(syscall.EIO))}, syscall.EIO.Error()},
	}
	for name, tt := range tests {
		t.Run(name, func(t *testing.T) {
			e, opts := local.Engine{TempDir: missing}, tt.opts
			if tt.cause == missing {
				e.Memory = 8 << 10
			}
			if opts.Input, opts.Stdout = []string{"-"}, (fullDisk{}); opts.Stdin == nil {
				opts.Stdin = strings.NewReader(text)
			}
			_, err := e.Run(t.Context(), tt.job, opts)
			require.ErrorContains(t, err, tt.cause)
			assert.NotRegexp(t, `line \d|record:|key .\d`, err.Error())
		})
	}
}
