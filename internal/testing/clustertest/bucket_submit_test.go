package clustertest

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/testing/hadooptest"
	"github.com/sluice/sluice/internal/testing/s3test"
	"github.com/sluice/sluice/internal/testing/testjob"
)

// noMetadata keeps a container's client from asking a cloud for credentials.
const noMetadata = "-D=mapreduce.admin.user.env=AWS_EC2_METADATA_DISABLED=true"

// Containers do not inherit the client's variables, so this shows that tasks are given
// the endpoint and the keys. The installation has no S3A, so Hadoop opens no bucket.
func TestHeavyBucketsOnYARN(t *testing.T) {
	testjob.Heavy(t)
	h, p := onYARN(t, probe)
	b := newBucket(t)
	b.write(t, bucketInputs)
	var uploads atomic.Int64
	flaky := s3test.Unreliable(20)
	p = p.With(b.Behind(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.URL.Query().Has("partNumber") {
			uploads.Add(1)
		}
		flaky(w, r, server)
	}).Env()...)
	option, stagingIsEmpty := staging(t, h)
	o := b.agree(t, p, "submit", "sift -input @days -partition dt=1 -max-bad 1", option, noMetadata, "-D=sluice.verbose=true")
	stagingIsEmpty()
	assert.GreaterOrEqual(t, uploads.Load(), int64(3), "a part for each output, and for _bad")
	assert.NotContains(t, o.Stderr, s3test.Secret)
}

func TestHeavyBucketCredentialsStayPrivateOnYARN(t *testing.T) {
	testjob.Heavy(t)
	h, p := onYARN(t, probe)
	b, marker := newBucket(t), t.TempDir()+"/held"
	b.write(t, map[string]string{"in": "hold " + marker + "\n"})
	option, stagingIsEmpty := staging(t, h)
	r := p.With(b.Env()...).Start(t, nil, append(below(s3test.Bucket, "submit obey -input @in -output @out"), option, noMetadata)...)
	_, pid := held(t, marker)
	for _, file := range []string{"environ", "cmdline", "cwd/job.xml", "cwd/launch_container.sh"} {
		text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, file))
		require.NoError(t, err)
		assert.NotContains(t, string(text), s3test.Secret, file)
	}
	require.NoError(t, r.Process.Signal(syscall.SIGTERM))
	assert.NotZero(t, r.End(t).Code)
	stagingIsEmpty()
	b.requireTidy(t)
	assert.Empty(t, b.Files(t, "out"))
}

func TestHeavyBucketsUnderTheLocalJobRunner(t *testing.T) {
	testjob.Heavy(t)
	_, p := onLocalRunner(t, probe)
	b := newBucket(t)
	p = p.With(b.Env()...)
	b.write(t, bucketInputs)
	for _, series := range [][]string{bucketRuns["folders"][:2], bucketRuns["side file"], bucketRuns["flow"]} {
		b.clear(t)
		for _, line := range series {
			b.agree(t, p, "submit", line)
		}
	}
}

func TestHeavySubmitLeavesBucketsToAHadoopThatNamesTheServer(t *testing.T) {
	testjob.Heavy(t)
	_, p := onLocalRunner(t, probe)
	server := s3test.Start(t).Behind(t, func(_ http.ResponseWriter, r *http.Request, _ http.Handler) {
		t.Errorf("the environment's server was asked for %s", r.URL)
	})
	for line, want := range map[string]string{
		"sift -dt 1 -input @in -output " + t.TempDir() + "/out": "S3AFileSystem", // which this Hadoop lacks
		"sift -input @in -output @out -params @params.json":     "cannot open s3a://",
		"nightly -partition dt=1 -input @in -output @out":       "only Hadoop can open",
	} {
		o := p.With(server.Env()...).Try(t, below("s3a://bucket", "submit "+line+" -D fs.s3a.endpoint=http://127.0.0.1:1")...)
		assert.Contains(t, o.Stderr, want)
	}
}

func TestHeavyManyObjectsAndALargeOne(t *testing.T) {
	testjob.Heavy(t)
	t.Parallel()
	b := newBucket(t)
	p := Build(t, hadooptest.Local(t), "examples/wordcount").With(b.Env()...)
	many := map[string]string{}
	for i := range 5000 {
		many[fmt.Sprintf("many/%d/%d", i%4/3*(i%100), i)] = fmt.Sprintf("the file%d of group%d\n", i, i%7)
	}
	b.write(t, many)

	// Each megabyte has a word of its own, so a range in the wrong place would show.
	block := lines(1<<12, func(_ int, r *rand.Rand) string { return strings.Repeat(string(rune('a'+r.IntN(26))), 200+r.IntN(111)) })
	onDisk, err := os.Create(b.disk + "/large")
	require.NoError(t, err)
	object, err := b.store.Create(t.Context(), s3test.Bucket+"/large")
	require.NoError(t, err)
	for size, i := 0, 0; size < 1<<30; i++ {
		n, err := fmt.Fprintf(io.MultiWriter(onDisk, object), "block%d\n%s", i, block)
		require.NoError(t, err)
		size += n
	}
	require.NoError(t, errors.Join(onDisk.Close(), object.Close()))
	for _, verb := range []string{"run", "submit"} {
		b.agree(t, p, verb, "-input @many -input @large -reducers 3 -overwrite")
	}
}
