package s3

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/internal/testing/hadooptest"
	"github.com/sluice/sluice/internal/testing/s3test"
	"github.com/sluice/sluice/internal/testing/testjob"
	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/storagetest"
)

func TestMain(m *testing.M) {
	s3test.Install()
	hadooptest.Main(m)
}

const bucket = s3test.Bucket

// open gives a storage that is connected to server.
func open(t *testing.T, server s3test.Server) *Storage {
	t.Helper()
	server.Setenv(t)
	s := New()
	_, err := s.connect(t.Context())
	require.NoError(t, err)
	return s
}

func write(ctx context.Context, s *Storage, key, text string) error {
	_, err := storage.WriteFile(ctx, s, bucket+"/"+key, strings.NewReader(text))
	return err
}

// once spoils the first request that matches, and requires that there is one.
func once(t *testing.T, matches func(*http.Request) bool, fault s3test.Fault) s3test.Fault {
	var done atomic.Bool
	t.Cleanup(func() { assert.True(t, done.Load(), "no request was spoilt") })
	return func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if matches(r) && !done.Swap(true) {
			fault(w, r, server)
		} else {
			server.ServeHTTP(w, r)
		}
	}
}

func TestConformance(t *testing.T) {
	t.Run("plain", func(t *testing.T) {
		server := s3test.Start(t)
		require.NoError(t, storagetest.Check(t.Context(), open(t, server), "s3a://bucket/test"))
		assert.Empty(t, server.Files(t, ""))
		assert.Empty(t, server.Pending(t))
	})
	t.Run("unreliable", func(t *testing.T) {
		require.NoError(t, storagetest.Check(t.Context(), open(t, s3test.Start(t).Behind(t, s3test.Unreliable(12))), bucket+"/test"))
	})
}

func TestNames(t *testing.T) {
	for name, want := range map[string]string{
		"s3://b": "s3://b/", "S3A://b/x//y/../z/": "s3://b/x/z", "s3://b/../x": "s3://b/x", "s3://b/a%20b?c#d": "s3://b/a%20b?c#d",
		"s3:///x": "write s3://bucket/path", "s3:/b/x": "write s3://bucket/path",
		"s3a://key:hidden@b/x": "AWS_ACCESS_KEY_ID", "s3://localhost:9000/b": "AWS_ENDPOINT_URL",
	} {
		got, err := New().Abs(t.Context(), name)
		if strings.HasPrefix(want, "s3:") {
			assert.Equal(t, want, got, name)
		} else if assert.ErrorContains(t, err, want, name) {
			assert.NotContains(t, err.Error(), "hidden")
		}
	}
}

func TestOddKeysAreListedReadAndRemoved(t *testing.T) {
	server := s3test.Start(t)
	ctx, s, want := t.Context(), open(t, server), map[string]string{}
	for _, key := range []string{"a b", "a+b", "a%2Fb", "100%", "é/日本", "q?x#y", "<&>\"'", "tab\there", "line\nbreak", `back\slash`, " lead/trail ", "a:b=c,d;e"} {
		want[key] = key
		require.NoError(t, write(ctx, s, "odd/"+key, key))
	}
	require.Equal(t, want, server.Files(t, "odd"))
	files, err := storage.List(ctx, s, []string{bucket + "/odd"})
	require.NoError(t, err)
	got := map[string]string{}
	for _, f := range files {
		text, err := storage.ReadFile(ctx, s, f.Path)
		require.NoError(t, err)
		got[f.Name] = string(text)
	}
	assert.Equal(t, want, got)
	require.NoError(t, s.RemoveAll(ctx, bucket+"/odd"))
	assert.Empty(t, server.Files(t, ""))
}

func TestHeavyListingAndRemovingGoPastOnePage(t *testing.T) {
	testjob.Heavy(t)
	server := s3test.Start(t)
	ctx, s, count := t.Context(), open(t, server), pageKeys+7
	require.NoError(t, s.MkdirAll(ctx, bucket+"/many/sub"))
	for i := range count {
		require.NoError(t, write(ctx, s, fmt.Sprint("many/", i), ""))
	}
	require.NoError(t, storage.InParallel(ctx, count, func(ctx context.Context, i int) error {
		upload, err := s.Upload(ctx, fmt.Sprint(bucket, "/many/", i))
		return errors.Join(err, upload.Close())
	}))
	require.NoError(t, s.Discard(ctx, bucket+"/many"))
	assert.Empty(t, server.Pending(t))
	require.NoError(t, write(ctx, s, "many/sub"+emrMarker, ""))
	infos, err := s.List(ctx, bucket+"/many")
	require.NoError(t, err)
	assert.Len(t, infos, count+1)
	require.NoError(t, s.RemoveAll(ctx, bucket+"/many"))
	_, err = s.Stat(ctx, bucket+"/many")
	assert.ErrorIs(t, err, fs.ErrNotExist)
}

// The server keeps objects as files, and so refuses a key that is also a prefix. The
// proxy gives it other names for them.
func TestKeysThatAreAlsoPrefixes(t *testing.T) {
	server := s3test.Start(t)
	ctx, s := t.Context(), open(t, server)
	for key, text := range map[string]string{"in/marker-TWIN": "", "in/marker/x": "1", "in/data-TWIN": "2", "in/data/y": "3", "gap/GAP/z": "4"} {
		require.NoError(t, write(ctx, s, key, text))
	}
	s = open(t, server.Behind(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method == http.MethodHead && r.URL.Path == "/bucket/in/data" {
			w.Header().Set("Content-Length", "1")
			return
		}
		reply := httptest.NewRecorder()
		next.ServeHTTP(reply, r)
		w.WriteHeader(reply.Code)
		_, _ = strings.NewReplacer("-TWIN", "", "GAP", "").WriteString(w, reply.Body.String())
	}))
	files, err := storage.List(ctx, s, []string{bucket + "/in"})
	require.NoError(t, err)
	var names []string
	for _, f := range files {
		names = append(names, f.Name)
	}
	assert.ElementsMatch(t, []string{"data", "data/y", "marker/x"}, names)
	_, err = storage.List(ctx, s, []string{bucket + "/in/data"})
	assert.ErrorContains(t, err, "both an object and a folder")
	files, err = storage.List(ctx, s, []string{bucket + "/in/data/"})
	require.NoError(t, err)
	assert.Len(t, files, 1)
	_, err = storage.List(ctx, s, []string{bucket + "/gap"})
	assert.ErrorContains(t, err, "s3://bucket/gap// has two slashes in a row")
}

func TestBucketInAnotherRegion(t *testing.T) {
	server := s3test.Start(t, "--region", "eu-west-3")
	require.NoError(t, write(t.Context(), open(t, server), "a", "text"))
	info, err := open(t, server).Stat(t.Context(), bucket+"/a")
	require.NoError(t, err)
	assert.EqualValues(t, 4, info.Size())
}

func TestRefusalsNameTheirCause(t *testing.T) {
	server := s3test.Start(t)
	for _, c := range []struct{ name, variable, value, want string }{
		{bucket + "/in", "AWS_ACCESS_KEY_ID", "unknown", "input s3://bucket/in: the server answered"},
		{bucket + "/in", "AWS_ENDPOINT_URL_S3", server.Behind(t, notS3).URL, "check the endpoint"},
		{bucket + "/in", "AWS_ENDPOINT_URL_S3", server.Behind(t, s3test.Drop).URL, "input s3://bucket/in: no answer from http://127.0.0.1:"},
		{bucket + "/in", "AWS_ENDPOINT_URL_S3", strings.TrimPrefix(server.URL, "http://"), "must start with https:// or http://"},
		{"s3://elsewhere/in", "AWS_REGION", "", "there is no bucket elsewhere"},
		{bucket + "/in", "AWS_SECRET_ACCESS_KEY", "wrong", "SignatureDoesNotMatch"},
		{bucket + "/in", "AWS_ACCESS_KEY_ID", "", "no AWS credentials"},
		{bucket + "/in", "AWS_REGION", "", "no such file or folder"},
	} {
		server.Setenv(t)
		t.Setenv("AWS_MAX_ATTEMPTS", "1")
		t.Setenv(c.variable, c.value)
		_, err := storage.List(t.Context(), New(), []string{c.name})
		require.ErrorContains(t, err, c.want)
		assert.NotContains(t, err.Error(), s3test.Secret)
	}
}

func notS3(w http.ResponseWriter, r *http.Request, _ http.Handler) { http.NotFound(w, r) }

func TestWhatACredentialProcessPrintsIsNotShown(t *testing.T) {
	s3test.Start(t).Setenv(t)
	config := filepath.Join(t.TempDir(), "config")
	require.NoError(t, os.WriteFile(config, []byte("[default]\ncredential_process = echo Signed in. "+s3test.Secret+"\n"), 0o600))
	t.Setenv("AWS_CONFIG_FILE", config)
	t.Setenv("AWS_ACCESS_KEY_ID", "")
	_, err := New().Stat(t.Context(), bucket+"/in")
	require.ErrorContains(t, err, "credential_process")
	assert.NotContains(t, err.Error(), s3test.Secret)
}

func isCompletion(r *http.Request) bool {
	return r.Method == http.MethodPost && r.URL.Query().Has("uploadId")
}

func TestWritesSurviveLostAndFalseReplies(t *testing.T) {
	server, large := s3test.Start(t), strings.Repeat("x", firstPartSize+1)
	has := func(header string) func(*http.Request) bool {
		return func(r *http.Request) bool { return r.Method == http.MethodPut && r.Header.Get(header) != "" }
	}
	for name, c := range map[string]struct {
		matches func(*http.Request) bool
		fault   s3test.Fault
		text    string
	}{
		"lost reply to a creation":   {has("If-None-Match"), s3test.LoseReply, "small"},
		"lost reply to a swap":       {has("If-Match"), s3test.LoseReply, "small"},
		"conflict":                   {has("If-None-Match"), s3test.Answer(http.StatusConflict, "ConditionalRequestConflict"), "small"},
		"lost reply to a completion": {isCompletion, s3test.LoseReply, large},
		"error in a 200":             {isCompletion, s3test.Answer(http.StatusOK, "InternalError"), large},
	} {
		t.Run(name, func(t *testing.T) {
			ctx, s := t.Context(), open(t, server.Behind(t, once(t, c.matches, c.fault)))
			require.NoError(t, write(ctx, s, name+"/file", c.text))
			assert.True(t, maps.Equal(map[string]string{"file": c.text}, server.Files(t, name)))
			assert.ErrorIs(t, write(ctx, s, name+"/file", c.text), fs.ErrExist, "the same text is still another write")
			require.NoError(t, s.Swap(ctx, bucket+"/"+name+"/file", c.text, "swapped"))
			assert.Equal(t, map[string]string{"file": "swapped"}, server.Files(t, name))
			assert.Empty(t, server.Pending(t))
		})
	}
}

func TestReadsStayInOneVersion(t *testing.T) {
	server := s3test.Start(t)
	ctx, s := t.Context(), open(t, server)
	replace := func(text string) {
		require.NoError(t, s.RemoveAll(ctx, bucket+"/a"))
		require.NoError(t, write(ctx, s, "a", text))
	}
	replace("first text")
	files, err := storage.List(ctx, s, []string{bucket + "/a"})
	require.NoError(t, err)
	cut := open(t, server.Behind(t, once(t, func(*http.Request) bool { return true }, s3test.CutReply)))
	begun, err := cut.Open(ctx, bucket+"/a", 0)
	require.NoError(t, err)
	replace("other text")

	text, err := io.ReadAll(begun)
	assert.ErrorContains(t, err, "was replaced while it was being read")
	assert.Equal(t, "first", string(text))
	source := storage.Split{File: files[0]}.Source(ctx, s)
	r, err := source.Open(0)
	require.NoError(t, err)
	_, err = io.ReadAll(r)
	assert.ErrorContains(t, err, "s3://bucket/a was replaced or removed while the job ran")
	assert.NoError(t, source.Close())
}

func TestOnlyAServerThatHasAnsweredGetsAllRetries(t *testing.T) {
	server := s3test.Start(t)
	for name, c := range map[string]struct {
		answered, inTask bool
		maxAttempts      string
		wantErr          bool
	}{
		"never answered":       {wantErr: true},
		"answered":             {answered: true},
		"answered only submit": {inTask: true},
		"AWS_MAX_ATTEMPTS":     {maxAttempts: "9"},
	} {
		t.Run(name, func(t *testing.T) {
			var drops atomic.Int64
			t.Setenv("AWS_MAX_ATTEMPTS", c.maxAttempts)
			ctx, s := t.Context(), open(t, server.Behind(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
				if drops.Add(-1) >= 0 {
					s3test.Drop(w, r, next)
				}
				s3test.Pass(w, r, next)
			}))
			if c.answered {
				require.NoError(t, s.MkdirAll(ctx, bucket+"/a"))
			}
			if c.inTask {
				s = s.WithAccess(s.Access).(*Storage)
			}
			drops.Store(unansweredAttempts)
			if err := s.MkdirAll(ctx, bucket+"/a"); c.wantErr {
				assert.ErrorContains(t, err, "s3://bucket/a/: no answer from http://127.0.0.1:")
			} else {
				assert.NoError(t, err)
			}
		})
	}
}

func TestCallsThatWaitForCredentialsShareOneFailure(t *testing.T) {
	s3test.Start(t).Setenv(t)
	config, calls := filepath.Join(t.TempDir(), "config"), filepath.Join(t.TempDir(), "calls")
	require.NoError(t, os.WriteFile(config, []byte("[default]\ncredential_process = echo >>"+calls+" && sleep 1 && false\n"), 0o600))
	t.Setenv("AWS_CONFIG_FILE", config)
	t.Setenv("AWS_ACCESS_KEY_ID", "")
	s := New()
	for _, want := range []int{1, 2} { // a later call looks again
		_, err := storage.List(t.Context(), s, []string{bucket + "/a/b"})
		require.ErrorContains(t, err, "no AWS credentials")
		lines, err := os.ReadFile(calls)
		require.NoError(t, err)
		require.Len(t, lines, want)
	}
}

func TestACopyWhoseSourceFailsLeavesNoObject(t *testing.T) {
	server := s3test.Start(t)
	s, broken := open(t, server), errors.New("broken")
	for _, size := range []int{0, 1, firstPartSize + 1} {
		_, err := storage.WriteFile(t.Context(), s, bucket+"/a", io.MultiReader(strings.NewReader(strings.Repeat("x", size)), iotest.ErrReader(broken)))
		require.ErrorIs(t, err, broken)
		require.Empty(t, slices.Collect(maps.Keys(server.Files(t, ""))), size)
		require.Empty(t, server.Pending(t), size)
	}
}

func TestAStorageThatWrapsABucketCanBeRead(t *testing.T) {
	ctx, s := t.Context(), open(t, s3test.Start(t))
	require.NoError(t, write(ctx, s, "a", "text"))
	wrapped := struct{ mapreduce.Storage }{s}
	for name, store := range map[string]mapreduce.Storage{"alone": wrapped, "by scheme": storage.Mux{Scheme: wrapped}} {
		files, err := storage.List(ctx, store, []string{bucket + "/a"})
		require.NoError(t, err, name)
		source := storage.Split{File: files[0]}.Source(ctx, store)
		r, err := source.Open(0)
		require.NoError(t, err, name)
		text, err := io.ReadAll(r)
		require.NoError(t, errors.Join(err, source.Close()), name)
		assert.Equal(t, "text", string(text), name)
	}
}
