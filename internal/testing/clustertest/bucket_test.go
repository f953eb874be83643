package clustertest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/internal/testing/s3test"
	"github.com/sluice/sluice/internal/testing/testjob"
	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/format"
	"github.com/sluice/sluice/mapreduce/local"
	"github.com/sluice/sluice/streaming/s3"
)

// bucket is an S3 server, and a folder on the disk that gets the same inputs.
type bucket struct {
	s3test.Server
	store *s3.Storage
	disk  string
}

// environment keeps two tests from setting the variables of their servers at once.
var environment sync.Mutex

func newBucket(t testing.TB) bucket {
	b := bucket{Server: s3test.Start(t), store: s3.New(), disk: t.TempDir()}
	// Parallel tests cannot use t.Setenv. The storage reads the variables once.
	environment.Lock()
	defer environment.Unlock()
	for _, v := range b.Env() {
		name, value, _ := strings.Cut(v, "=")
		require.NoError(t, os.Setenv(name, value))
	}
	_, err := b.store.Access(t.Context())
	require.NoError(t, err)
	return b
}

// write makes each file in the bucket and on the disk.
func (b bucket) write(t testing.TB, files map[string]string) {
	names := slices.Collect(maps.Keys(files))
	require.NoError(t, storage.InParallel(t.Context(), 2*len(names), func(ctx context.Context, i int) error {
		name := storage.Join([]string{s3test.Bucket, b.disk}[i%2], names[i/2])
		file, err := storage.Create(ctx, storage.Mux{s3.Scheme: b.store}, name)
		if err == nil {
			_, err = io.WriteString(file, files[names[i/2]])
			err = errors.Join(err, file.Close())
		}
		return err
	}))
}

// below splits a command line, and puts root in place of each @.
func below(root, line string) []string {
	return strings.Fields(strings.ReplaceAll(line, "@", root+"/"))
}

// outputIn reads the output "out" below dir, as tablesOf does, without the places of bad records.
func outputIn(t *testing.T, dir string) map[string]string {
	files, joined := s3test.Server{Dir: dir}.Files(t, "out"), map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if folder, _, _ := strings.Cut(name, "part-"); strings.Contains(name, "_bad/") {
			joined[folder] += strings.Repeat("bad\n", strings.Count(files[name], "\n"))
		} else if !strings.HasPrefix(name, "_flow/") {
			joined[folder] += files[name]
		}
	}
	return joined
}

// agree runs a command line on the disk, and with verb in the bucket, and requires
// the same output and nothing left over.
func (b bucket) agree(t *testing.T, p Program, verb, line string, more ...string) Outcome {
	t.Helper()
	p.Must(t, below(b.disk, "run "+line+" -output @out")...)
	o := p.Must(t, append(below("s3a://bucket", verb+" "+line+" -output @out"), more...)...)
	want := outputIn(t, b.disk)
	require.NotEmpty(t, want)
	require.True(t, maps.Equal(want, outputIn(t, b.Dir)), "%s %s gives another result in a bucket", verb, line)
	b.requireTidy(t)
	return o
}

func (b bucket) requireTidy(t *testing.T) {
	t.Helper()
	require.Empty(t, b.Pending(t))
	require.NoError(t, filepath.WalkDir(b.Dir, func(name string, _ fs.DirEntry, err error) error {
		assert.NotContains(t, filepath.Base(name), ".sluice")
		return err
	}))
}

func (b bucket) clear(t *testing.T) {
	require.NoError(t, errors.Join(os.RemoveAll(b.disk+"/out"), b.store.RemoveAll(t.Context(), s3test.Bucket+"/out")))
}

var bucketInputs = map[string]string{
	"visits/a": visits(3000, "mon", "tue"), "visits/sub/b.gz": visits(500, "tue", "wed"), "visits/empty": "", "later/a": visits(900, "tue", "thu"),
	"orders": "side\n", "side/a": "on the side\n",
	"days/dt=1/a": "a\n!x\nbad\n", "days/dt=2/b": "b\n!y\n", "days/dt=3/c": "c\n",
}

// bucketRuns holds series of command lines, each on the output of the one before.
var bucketRuns = map[string][]string{
	"folders": {
		"days -input @visits -max-bad 9 -reducers 2",
		"days -input @later -max-bad 9 -replace-folders",
		"days -input @lat*/a -max-bad 9 -overwrite -compress gzip",
	},
	"named outputs": {"sift -input @days -dt all -max-bad 1", "sift -input @days/dt=3 -dt none -overwrite"},
	"partitions":    {"sift -input @days -partition dt=1 -max-bad 1", "sift -input @days -partition dt=2"},
	"side file":     {"obey -input @orders -side @side"},
	"flow":          {"nightly -input @days -partition dt=2"},
}

func TestRunInABucket(t *testing.T) {
	t.Parallel()
	b := newBucket(t)
	b.write(t, bucketInputs)
	b.agree(t, Build(t, nil, probe).With(b.Env()...), "run", bucketRuns["partitions"][0])
}

func TestHeavyCheckReachesABucketThroughAProfileInTheHomeFolder(t *testing.T) {
	testjob.Heavy(t)
	t.Parallel()
	b, home := newBucket(t), t.TempDir()
	b.write(t, bucketInputs)
	profile := "[default]\naws_access_key_id = test\naws_secret_access_key = " + s3test.Secret + "\n"
	require.NoError(t, errors.Join(os.Mkdir(home+"/.aws", 0o700), os.WriteFile(home+"/.aws/config", []byte(profile), 0o600)))
	p := Build(t, nil, probe).With(b.Env()...).With("HOME="+home, "AWS_CONFIG_FILE=", "AWS_ACCESS_KEY_ID=", "AWS_SECRET_ACCESS_KEY=")
	check := exec.CommandContext(t.Context(), p.Path, below("s3a://bucket", "check sift -input @days -partition dt=2")...)
	check.Env = append(os.Environ(), p.Env...)
	out, err := check.CombinedOutput()
	require.NoError(t, err, "%s", out)
}

func TestHeavyEveryKindOfRunInABucket(t *testing.T) {
	testjob.Heavy(t)
	t.Parallel()
	b := newBucket(t)
	p := Build(t, nil, probe).With(b.Env()...)
	b.write(t, bucketInputs)
	for name, series := range bucketRuns {
		b.clear(t)
		for _, line := range series {
			b.agree(t, p, "run", line)
		}
		if name == "flow" {
			again := below(s3test.Bucket, "run "+series[0]+" -output @out")
			assert.Equal(t, 2, strings.Count(p.Must(t, again...).Stderr, "up to date"))
			require.NoError(t, b.store.Swap(t.Context(), s3test.Bucket+"/days/dt=2/b", "b\n!y\n", "c\n!y\n"))
			assert.NotContains(t, p.Must(t, again...).Stderr, "up to date", "the size is the same, and perhaps the time")
			require.NoError(t, b.store.Swap(t.Context(), s3test.Bucket+"/days/dt=2/b", "c\n!y\n", "b\n!y\n"))
		}
	}
	b.clear(t)
	assert.Contains(t, p.Try(t, below(s3test.Bucket, "run days -input @visits -output @out")...).Stderr, "s3://bucket/visits/")
	assert.Empty(t, b.Files(t, "out"), "nothing of a failed run shows")
	assert.Contains(t, p.Try(t, below(s3test.Bucket, "run days -input s3a://bucket/later -overwrite -output @later")...).Stderr, "the output lies within it")
	b.requireTidy(t)
	for line, want := range map[string]string{"head sift -input @days/dt=2": "!y", "check sift -input @days/dt=2 -dt all": ""} {
		args := below(s3test.Bucket, line)
		cmd := exec.CommandContext(t.Context(), p.Path, args...)
		cmd.Env = append(os.Environ(), p.Env...)
		out, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s", out)
		assert.Contains(t, string(out), want)
	}
}

// countBytes adds up the lengths of the objects and ranges that are sent.
func countBytes(sent *atomic.Int64) s3test.Fault {
	return func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		server.ServeHTTP(w, r)
		if n, err := strconv.ParseInt(w.Header().Get("Content-Length"), 10, 64); err == nil && r.Method == http.MethodGet {
			sent.Add(n)
		}
	}
}

func TestParquetInABucketFetchesOnlyItsColumns(t *testing.T) {
	b := newBucket(t)
	type wide struct{ A, B, C, D, E, F, G, H, I int64 }
	type narrow struct{ E int64 }
	var file bytes.Buffer
	var want int64
	r := rand.New(rand.NewPCG(1, 2))
	w, err := format.Parquet[wide]().Create(&file)
	require.NoError(t, err)
	const rows = 100_000
	for range rows {
		row := wide{r.Int64(), r.Int64(), r.Int64(), r.Int64(), r.Int64(), r.Int64(), r.Int64(), r.Int64(), r.Int64()}
		want += row.E
		require.NoError(t, w.Write(&row))
	}
	require.NoError(t, w.Close())
	b.write(t, map[string]string{"wide.parquet": file.String()})

	var sent atomic.Int64
	b.Behind(t, countBytes(&sent)).Setenv(t)
	sum := mapreduce.MapFunc(func(row narrow, emit mapreduce.Emit[string, int64]) error { emit("sum", row.E); return nil })
	var out strings.Builder
	_, err = local.Engine{}.Run(t.Context(), mapreduce.New("sum", sum, mapreduce.ReduceFunc(
		func(key string, values iter.Seq[int64], emit mapreduce.Emit[string, int64]) error {
			var total int64
			for v := range values {
				total += v // it may wrap round
			}
			emit(key, total)
			return nil
		})).Input(format.Parquet[narrow]()),
		mapreduce.Options{Input: []string{s3test.Bucket + "/wide.parquet"}, Stdout: &out, Storage: storage.Mux{s3.Scheme: s3.New()}})
	require.NoError(t, err)
	assert.Equal(t, fmt.Sprintf("sum\t%d\n", want), out.String())
	assert.InEpsilon(t, file.Len()/9, sent.Load(), 0.15)
}
