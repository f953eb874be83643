package local_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/internal/testing/testjob"
	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/format"
	"github.com/sluice/sluice/mapreduce/local"
)

type files = map[string]string

// run runs job on a folder of inputs, and returns the files of its output.
func run(t testing.TB, e local.Engine, job mapreduce.AnyJob, in files, opts mapreduce.Options) (files, mapreduce.Result, error) {
	t.Helper()
	if in != nil {
		opts.Input = []string{testjob.Write(t, in)}
	}
	if opts.Output == "" {
		opts.Output = filepath.Join(t.TempDir(), "out")
	}
	result, err := e.Run(context.Background(), job, opts)
	return testjob.Read(t, filepath.Dir(opts.Output), "out/"), result, err
}

var words = testjob.Map(func(line string, emit func(string, int)) error {
	for word := range mapreduce.Words(line) {
		if emit(word, 1); word == "bad" {
			return mapreduce.Bad(errors.New("a bad word"))
		}
	}
	return nil
})

func wordCount() *mapreduce.Job[string, string, int, string, int] {
	return mapreduce.New("words", words, testjob.Sum[string]())
}

func TestBadRecords(t *testing.T) {
	in := files{"a": "x\ny bad\nx\n", "b": "z\tbad\n"}
	got, result, err := run(t, local.Engine{}, wordCount(), in, mapreduce.Options{MaxBad: 2})
	require.NoError(t, err)
	dir, _ := filepath.Split(strings.Split(got["_bad/part-00000"], "\t")[0])
	assert.FileExists(t, dir+"a")
	assert.Equal(t, files{
		"_SUCCESS": "", "part-00000": "x\t2\n",
		"_bad/part-00000": dir + "a\tline 2\ta bad word\ty bad\n", "_bad/part-00001": dir + "b\tline 1\ta bad word\t\"z\\tbad\"\n",
	}, got)
	assert.EqualValues(t, 2, result.Counters["Sluice framework"]["bad records"])

	for limit, want := range map[int64]string{0: "a: line 2: a bad word", 1: "more than -max-bad 1"} {
		got, _, err = run(t, local.Engine{Workers: 1}, wordCount(), in, mapreduce.Options{MaxBad: limit})
		require.ErrorContains(t, err, want)
		assert.Empty(t, got)
	}
}

func TestErrorsNameThePlace(t *testing.T) {
	mapper := func(f func() error) mapreduce.AnyJob {
		return mapreduce.MapOnly("j", testjob.Map(func(line string, _ func(string, int)) error {
			if line == "needle" {
				return f()
			}
			return nil
		}))
	}
	reducer := func(f func(iter.Seq[int]) error) mapreduce.AnyJob {
		return mapreduce.New("j", words, testjob.Reduce(func(_ string, values iter.Seq[int], _ func(string, int)) error { return f(values) }))
	}
	tests := []struct {
		name string
		job  mapreduce.AnyJob
		want []string
	}{
		{"error", mapper(func() error { return errors.New("boom") }), []string{"in.txt: line 600001: boom", "record: `needle`"}},
		{"io.EOF is no end", mapper(func() error { return io.EOF }), []string{"line 600001: EOF"}},
		{"panic", mapper(func() error { panic("boom") }), []string{"line 600001: panic: boom", "local_test.go:", "needle"}},
		{"Goexit", mapper(func() error { runtime.Goexit(); return nil }), []string{"Goexit"}},
		{"reducer", reducer(func(iter.Seq[int]) error { return errors.New("boom") }), []string{"key `hay`: boom"}},
		{"bad in a reducer", reducer(func(iter.Seq[int]) error { return mapreduce.Bad(io.EOF) }), []string{"only a mapper"}},
		{"ranging twice", reducer(func(v iter.Seq[int]) error {
			mapreduce.Sum(v)
			defer func() { _ = recover() }()
			mapreduce.Sum(v)
			return nil
		}), []string{"only once"}},
		{"combiner", wordCount().Combine(func(int, int) int { panic("boom") }), []string{"boom", "hay"}},
		{"PartitionBy", wordCount().Reducers(2).PartitionBy(func(string) string { panic("boom") }), []string{"boom"}},
	}
	input := testjob.Write(t, files{"in.txt": strings.Repeat("hay\n", 600_000) + "needle\n"})
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			got, _, err := run(t, local.Engine{}, tt.job, nil, mapreduce.Options{Input: []string{input}})
			for _, want := range tt.want {
				require.ErrorContains(t, err, want)
			}
			assert.Empty(t, got)
		})
	}
}

func TestCancellingLeavesNothing(t *testing.T) {
	for _, stuck := range []bool{false, true} {
		t.Run(fmt.Sprint("stuck=", stuck), func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			release, records := make(chan struct{}), 0
			defer close(release)
			job := mapreduce.New("j", testjob.Map(func(_ string, emit func(string, int)) error {
				records++
				if emit(strconv.Itoa(records), 1); records == 50_000 {
					if cancel(); stuck {
						<-release
					}
				}
				return nil
			}), testjob.Sum[string]())
			dir := t.TempDir()
			endless := readerFunc(func(p []byte) (int, error) { return copy(p, "a\nb\nc\nd\n"), nil })
			_, err := local.Engine{Memory: 64 << 10, TempDir: dir}.Run(ctx, job,
				mapreduce.Options{Input: []string{"-"}, Stdin: endless, Output: filepath.Join(dir, "a", "out")})
			require.ErrorIs(t, err, context.Canceled)
			left, err := os.ReadDir(dir)
			require.NoError(t, err)
			assert.Empty(t, left)
		})
	}
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

// failing is the local disk, on which reads fail after some bytes.
type failing struct {
	storage.Disk
}

func onDisk(name string) string { return strings.TrimPrefix(name, "failing://") }

func (f failing) Abs(_ context.Context, name string) (string, error) { return name, nil }

func (f failing) Stat(ctx context.Context, name string) (fs.FileInfo, error) {
	return f.Disk.Stat(ctx, onDisk(name))
}

func (f failing) Open(ctx context.Context, name string, offset int64) (io.ReadCloser, error) {
	r, err := f.Disk.Open(ctx, onDisk(name), offset)
	broken := readerFunc(func([]byte) (int, error) { return 0, syscall.EIO })
	return struct {
		io.Reader
		io.Closer
	}{io.MultiReader(io.LimitReader(r, 4), broken), r}, err
}

func TestPartialDataIsNeverASuccess(t *testing.T) {
	var zipped bytes.Buffer
	w := storage.Compress(&zipped, ".gz")
	_, err := io.WriteString(w, strings.Repeat("some words\n", 1000))
	require.NoError(t, errors.Join(err, w.Close()))
	dir := testjob.Write(t, files{"cut.gz": zipped.String()[:zipped.Len()-5], "plain": "a b\nc d\n", "many": numbers(50_000)})
	tests := []struct {
		name, input string
		engine      local.Engine
		want        string
	}{
		{"a cut-off file", filepath.Join(dir, "cut.gz"), local.Engine{}, "cut.gz"},
		{"a read error", "failing://" + filepath.Join(dir, "plain"), local.Engine{}, syscall.EIO.Error()},
		{"nowhere to spill", filepath.Join(dir, "many"), local.Engine{Memory: 8 << 10, TempDir: filepath.Join(dir, "missing")}, "missing"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			got, _, err := run(t, tt.engine, wordCount(), nil, mapreduce.Options{
				Input: []string{tt.input}, MaxBad: 10, Storage: map[string]mapreduce.Storage{"failing": failing{}},
			})
			require.ErrorContains(t, err, tt.want)
			assert.Empty(t, got)
		})
	}
}

func numbers(n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintln(&text, i)
	}
	return text.String()
}

func TestStdoutHasThePartsInOrder(t *testing.T) {
	text := numbers(700_000)
	input := []string{testjob.Write(t, files{"in": text})}
	var stdout bytes.Buffer
	_, err := local.Engine{Workers: 4, Memory: 1 << 20}.Run(t.Context(), mapreduce.MapOnly("cat", testjob.Lines), mapreduce.Options{Input: input, Stdout: &stdout})
	require.NoError(t, err)
	assert.True(t, stdout.String() == text, "the output differs from the input")

	stdout.Reset()
	job := wordCount().Output(format.CSV[mapreduce.Pair[string, int]]())
	_, err = local.Engine{}.Run(t.Context(), job, mapreduce.Options{Input: []string{"-"}, Stdin: strings.NewReader("a b a"), Stdout: &stdout, Reducers: 2})
	require.NoError(t, err)
	assert.Equal(t, "key,value\na,2\nb,1\n", stdout.String())
}

func TestOneJobsOutputIsTheNextOnesInput(t *testing.T) {
	type pair = mapreduce.Pair[string, int]
	formats := map[string]interface {
		mapreduce.Input[pair]
		mapreduce.Output[pair]
	}{"text": nil, "csv": format.CSV[pair](), "json": format.JSONLines[pair](), "avro": format.Avro[pair]()}
	for name, f := range formats {
		for _, compress := range []string{"", "gzip", "zstd"} {
			t.Run(name+" "+compress, func(t *testing.T) {
				first := filepath.Join(t.TempDir(), "out")
				_, _, err := run(t, local.Engine{}, wordCount().Output(f), files{"in": "a, \"b =c a,"}, mapreduce.Options{Output: first, Reducers: 5, Compress: compress})
				require.NoError(t, err)
				got, _, err := run(t, local.Engine{}, mapreduce.ReduceOnly("again", testjob.Sum[string]()).Input(f), nil, mapreduce.Options{Input: []string{first}})
				require.NoError(t, err)
				assert.Equal(t, "\"b\t1\n=c\t1\na,\t2\n", got["part-00000"])
			})
		}
	}
}

func TestJoinDeliversSourceBySource(t *testing.T) {
	tagged := func(tag string) mapreduce.Source[string, string] {
		return mapreduce.From(tag, nil, testjob.Map(func(line string, emit func(string, string)) error {
			emit(line, tag)
			return nil
		}))
	}
	job := mapreduce.Join("j", testjob.Reduce(func(key string, tags iter.Seq[string], emit func(string, string)) error {
		emit(key, strings.Join(slices.Compact(slices.Collect(tags)), ""))
		return nil
	}), tagged("z"), tagged("a"), tagged("m"))
	in := []string{testjob.Write(t, files{"1": strings.Repeat("x\ny\n", 3000), "2": "x\n", "3": "x\n"})}
	for _, memory := range []int64{4 << 10, 0} {
		got, _, err := run(t, local.Engine{Memory: memory, Workers: 3}, job, nil, mapreduce.Options{Sources: map[string][]string{"a": in, "m": in, "z": in}})
		require.NoError(t, err)
		assert.Equal(t, "x\tzam\ny\tzam\n", got["part-00000"])
	}
}

func TestOutputBy(t *testing.T) {
	byRest := func(n int) *mapreduce.Job[string, string, mapreduce.None, string, mapreduce.None] {
		return mapreduce.MapOnly("j", testjob.Lines).OutputBy(func(line string, _ mapreduce.None) string {
			i, _ := strconv.Atoi(line)
			return fmt.Sprintf("n=%d/x", i%n)
		})
	}
	t.Run("ten thousand folders", func(t *testing.T) {
		folders := 10_000
		if testing.Short() {
			folders = 300
		}
		got, _, err := run(t, local.Engine{Memory: 256 << 10}, byRest(folders), files{"in": numbers(5 * folders)}, mapreduce.Options{})
		require.NoError(t, err)
		want := files{"_SUCCESS": ""}
		for i := range 5 * folders {
			want[fmt.Sprintf("n=%d/x/part-00000", i%folders)] += fmt.Sprintln(i)
		}
		assert.Equal(t, want, got)
	})
	t.Run("large folders, in turn and in stretches", func(t *testing.T) {
		text := numbers(120_000) + strings.Repeat("30000000\n", 70_000) + numbers(10)
		want := files{"_SUCCESS": ""}
		parts := make([]strings.Builder, 3)
		for line := range strings.Lines(text) {
			i, _ := strconv.Atoi(strings.TrimSpace(line))
			parts[i%3].WriteString(line)
			want[fmt.Sprintf("n=%d/x/part-00000", i%3)] = parts[i%3].String()
		}
		got, _, err := run(t, local.Engine{Memory: 16 << 10, Workers: 1}, byRest(3), nil, mapreduce.Options{Input: []string{"-"}, Stdin: strings.NewReader(text)})
		require.NoError(t, err)
		assert.True(t, maps.Equal(want, got), "the folders differ")
	})
	t.Run("replacing only what was written", func(t *testing.T) {
		job := byRest(10).Output(format.CSV[mapreduce.Pair[string, mapreduce.None]]())
		opts := mapreduce.Options{Output: filepath.Join(t.TempDir(), "out"), ReplaceFolders: true}
		_, _, err := run(t, local.Engine{}, job, files{"a": "1\n2\n", "b": "22\n"}, opts)
		require.NoError(t, err)
		got, _, err := run(t, local.Engine{}, job, files{"a": "12\n3\n"}, opts)
		require.NoError(t, err)
		assert.Equal(t, files{"_SUCCESS": "", "n=1/x/part-00000.csv": "key\n1\n", "n=2/x/part-00000.csv": "key\n12\n", "n=3/x/part-00000.csv": "key\n3\n"}, got)
	})
	for _, name := range []string{"", ".", "..", "../x", "a/../../x", "/etc", "a//b", "a/", `a\..\..`, "c:x", "_bad", "a/.b", "a\x00"} {
		t.Run("refusing "+name, func(t *testing.T) {
			job := mapreduce.MapOnly("j", testjob.Lines).OutputBy(func(string, mapreduce.None) string { return name })
			got, _, err := run(t, local.Engine{}, job, files{"in": "x\n"}, mapreduce.Options{})
			require.ErrorContains(t, err, "OutputBy gave the folder")
			assert.Empty(t, got)
		})
	}
}

func TestTotalOrder(t *testing.T) {
	count := 600_000
	if testing.Short() {
		count = 30_000
	}
	text := numbers(count) // clustered: any stretch of it holds one narrow range
	var zipped bytes.Buffer
	w := storage.Compress(&zipped, ".gz")
	_, err := io.WriteString(w, text)
	require.NoError(t, errors.Join(err, w.Close()))
	small := files{}
	for i, lines := range slices.Collect(slices.Chunk(slices.Collect(strings.Lines(text)), count/600)) {
		small[strconv.Itoa(i)] = strings.Join(lines, "")
	}
	want := strings.Join(slices.Sorted(strings.Lines(text)), "")
	job := mapreduce.New("sort", testjob.Lines, testjob.Each[string, mapreduce.None]()).TotalOrder()
	for name, in := range map[string]files{"one file": {"in": text}, "compressed": {"in.gz": zipped.String()}, "many files": small} {
		t.Run(name, func(t *testing.T) {
			got, _, err := run(t, local.Engine{}, job, in, mapreduce.Options{Reducers: 4})
			require.NoError(t, err)
			parts := []string{got["part-00000"], got["part-00001"], got["part-00002"], got["part-00003"]}
			assert.True(t, strings.Join(parts, "") == want, "the parts are not the sorted input")
			bySize := func(a, b string) int { return len(a) - len(b) }
			assert.Less(t, len(slices.MaxFunc(parts, bySize)), 2*len(slices.MinFunc(parts, bySize)))
		})
	}
}

func TestPartitionBy(t *testing.T) {
	job := wordCount().Combine(mapreduce.Add).PartitionBy(func(word string) string { return word[:1] })
	got, _, err := run(t, local.Engine{}, job, files{"1": "b2 a9 a1 b1 a1", "2": "a5 b2"}, mapreduce.Options{Reducers: 2})
	require.NoError(t, err)
	assert.Empty(t, cmp.Diff(files{"_SUCCESS": "", "part-00000": "a1\t2\na5\t1\na9\t1\n", "part-00001": "b1\t1\nb2\t2\n"}, got))
}

func TestWorkersRunAtOnce(t *testing.T) {
	const workers = 3
	var met sync.WaitGroup
	var running, most atomic.Int64
	met.Add(workers)
	job := mapreduce.MapOnly("j", testjob.Map(func(line string, _ func(string, int)) error {
		if n := running.Add(1); n > most.Load() {
			most.Store(n)
		}
		defer running.Add(-1)
		if line == "meet" {
			met.Done()
			met.Wait()
		}
		return nil
	}))
	_, _, err := run(t, local.Engine{Workers: workers}, job, files{"1": "meet", "2": "meet", "3": "meet", "4": "x", "5": "x"}, mapreduce.Options{})
	require.NoError(t, err)
	assert.LessOrEqual(t, most.Load(), int64(workers))
}

func TestRecordsCostNoAllocations(t *testing.T) {
	jobs := map[string]mapreduce.AnyJob{
		"combined": wordCount().Combine(mapreduce.Add), "grouped": wordCount(), "sorted": wordCount().SortValues(),
		"map-only": mapreduce.MapOnly("j", words),
	}
	const lines = 200_000
	in := testjob.Write(t, files{"in": strings.Repeat("a bc def\n", lines)})
	for name, job := range jobs {
		t.Run(name, func(t *testing.T) {
			allocations := testing.AllocsPerRun(1, func() {
				_, err := local.Engine{}.Run(t.Context(), job, mapreduce.Options{Input: []string{in}, Stdout: io.Discard})
				require.NoError(t, err)
			})
			assert.Less(t, allocations, lines/100.0)
		})
	}
}
