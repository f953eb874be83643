package commit

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/internal/testing/s3test"
	"github.com/sluice/sluice/internal/testing/testjob"
	"github.com/sluice/sluice/streaming/s3"
)

const (
	bucketOut  = s3test.Bucket + "/out"
	bucketLock = s3test.Bucket + "/.out" + lockSuffix
)

// bucket is a real server, and the output "out" on it.
type bucket struct {
	s3test.Server
	t     *testing.T
	store *s3.Storage
}

func newBucket(t *testing.T) bucket {
	b := bucket{Server: s3test.Start(t), t: t}
	b.store = b.behind(nil)
	return b
}

func (b bucket) behind(fault s3test.Fault) *s3.Storage {
	server := b.Server
	if fault != nil {
		server = server.Behind(b.t, fault)
	}
	server.Setenv(b.t)
	store := s3.New()
	_, err := store.Access(b.t.Context()) // it reads the environment now
	require.NoError(b.t, err)
	return store
}

// reset leaves only old in the bucket.
func (b bucket) reset(old files) {
	require.NoError(b.t, b.store.RemoveAll(b.t.Context(), bucketOut))
	for name, text := range old {
		_, err := storage.WriteFile(b.t.Context(), b.store, bucketOut+"/"+name, strings.NewReader(text))
		require.NoError(b.t, err)
	}
}

func (b bucket) output() files { return snapshot(b.t, filepath.Join(b.Dir, "out")) }

// requireOnly checks that the bucket holds the output want, and nothing else.
func (b bucket) requireOnly(want files, why ...any) {
	b.t.Helper()
	require.Equal(b.t, want, b.output(), why...)
	require.Len(b.t, b.Files(b.t, ""), len(b.Files(b.t, "out")), why...)
	require.Empty(b.t, b.Pending(b.t), why...)
}

// changeLock edits the lock's holder, if there is a lock.
func (b bucket) changeLock(change func(*holder)) {
	text, err := storage.ReadFile(b.t.Context(), b.store, bucketLock)
	if h, ok := decodeHolder(string(text)); ok {
		change(&h)
		err = b.store.Swap(b.t.Context(), bucketLock, string(text), h.encode())
	}
	assert.NoError(b.t, unlessMissing(err))
}

func (b bucket) bury() { b.changeLock(func(h *holder) { h.pid = deadPid }) }

func stageFiles(ctx context.Context, o *Output, result files) error {
	for name, text := range result {
		if _, err := storage.WriteFile(ctx, o.Storage(), storage.Join(o.Dir(), name), strings.NewReader(text)); err != nil {
			return err
		}
	}
	return nil
}

// bucketJob writes result, or with none does only what the next run does first.
func bucketJob(ctx context.Context, store *s3.Storage, mode Mode, result files) error {
	o, err := Begin(ctx, store, bucketOut, mode, nil)
	if err != nil {
		return err
	}
	defer o.Abort()
	if err := stageFiles(ctx, o, result); err != nil || result == nil {
		return err
	}
	return o.Commit(ctx)
}

func TestPublishInABucket(t *testing.T) {
	b := newBucket(t)
	for name, c := range scenarios {
		b.reset(c.old)
		require.NoError(t, bucketJob(t.Context(), b.store, c.mode, c.new), name)
		b.requireOnly(c.new.with(holding("old", c.kept)), name)
	}
}

func TestABucketsUnfinishedUploadsAreTouchedOnlyByTheirOwner(t *testing.T) {
	b, ctx := newBucket(t), t.Context()
	b.reset(files{"data": "no job wrote this"})
	upload, err := b.store.Upload(ctx, bucketOut+"/theirs")
	require.NoError(t, errors.Join(err, upload.Close()))
	require.ErrorContains(t, bucketJob(ctx, b.store, Overwrite, holding("new", "0")), "no job wrote it")
	require.NoError(t, b.store.Finish(ctx, bucketOut+"/theirs", upload.Ticket()))
}

func TestABucketsLockExpires(t *testing.T) {
	b, ctx := newBucket(t), t.Context()
	first, err := Begin(ctx, b.store, bucketOut, Create, nil)
	require.NoError(t, errors.Join(err, stageFiles(ctx, first, holding("first", "0 1")), first.stage.Close()))
	b.changeLock(func(h *holder) { h.pids = "another host" })
	require.ErrorIs(t, bucketJob(ctx, b.store, Create, holding("second", "0")), ErrLocked)
	assert.Empty(t, b.output())

	b.changeLock(func(h *holder) { h.beat = time.Now().Add(-expiry) })
	require.NoError(t, bucketJob(ctx, b.store, Create, holding("second", "0")))
	require.Error(t, first.Commit(ctx))
	b.requireOnly(holding("second", "0"))
}

func TestABucketsCommitWhoseUploadsExpiredDestroysNothing(t *testing.T) {
	b, ctx, old := newBucket(t), t.Context(), holding("old", "0 1")
	b.reset(old)
	refuses := b.behind(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.Method == http.MethodPost && r.URL.Query().Has("uploadId") {
			s3test.Answer(http.StatusForbidden, "Injected")(w, r, server)
		} else {
			server.ServeHTTP(w, r)
		}
	})
	require.ErrorContains(t, bucketJob(ctx, refuses, Overwrite, files{"2": "new"}), "the next run on this output finishes the commit")
	require.NoError(t, b.store.Discard(ctx, bucketOut))
	require.ErrorContains(t, bucketJob(ctx, b.store, Overwrite, nil), "remove it, or remove "+s3test.Bucket+"/.out"+storage.JournalSuffix)
	delete(old, marker)
	assert.Equal(t, old, b.output())
}

// at calls do before the nth request, and passes on the requests that it does not refuse.
func at(n *atomic.Int64, do func(left int64) (refuse bool)) s3test.Fault {
	return func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if do(n.Add(-1)) {
			s3test.Answer(http.StatusForbidden, "Injected")(w, r, server)
		} else {
			server.ServeHTTP(w, r)
		}
	}
}

func TestHeavyFaultAtEveryRequestToABucket(t *testing.T) {
	testjob.Heavy(t)
	b, ctx := newBucket(t), t.Context()
	var countdown atomic.Int64
	dying := b.behind(at(&countdown, func(left int64) bool { return left <= 0 }))
	for name, c := range map[string]struct {
		mode     Mode
		old, new files
		kept     string
	}{
		"files and folders trade places": {Overwrite, holding("old", "0 1 a b/0"), holding("new", "0 a/0 b"), ""},
		"folders":                        {ReplaceFolders, holding("old", "a/0 b/0 _bad/0"), holding("new", "a/1 _bad/1"), "b/0 _bad/0"},
	} {
		after := c.new.with(holding("old", c.kept))
		for n, more := int64(1), true; more; n++ {
			why := fmt.Sprint(name, ", dead from request ", n)
			b.reset(c.old)
			countdown.Store(n)
			err := bucketJob(ctx, dying, c.mode, c.new)
			more = countdown.Load() <= 0
			want := b.output()
			_, marked := want[marker]
			_, readErr := storage.List(ctx, b.store, []string{bucketOut})
			if journal := errors.Is(readErr, storage.ErrUnfinished); marked || !journal {
				require.True(t, maps.Equal(want, after) || err != nil && maps.Equal(want, c.old), "%s: %v", why, want)
			}
			if readErr != nil {
				want = after
			}
			b.bury()
			require.NoError(t, bucketJob(ctx, b.store, Overwrite, nil), why)
			b.requireOnly(want, why)
		}
	}
}

// A run may freeze for longer than its lease, and go on when another has come and gone.
func TestHeavyStalledRunCannotPublishInABucket(t *testing.T) {
	testjob.Heavy(t)
	b, ctx, second := newBucket(t), t.Context(), holding("second", "0 2")
	var countdown atomic.Int64
	var frozen sync.Mutex
	var tookOver, journalled atomic.Bool
	stalling := b.behind(at(&countdown, func(left int64) bool {
		frozen.Lock()
		defer frozen.Unlock()
		all := b.Files(t, "")
		if _, ok := all[".out"+storage.JournalSuffix]; ok && left >= 0 {
			journalled.Store(true)
		}
		if _, locked := all[".out"+lockSuffix]; left == 0 && locked && !journalled.Load() {
			b.bury()
			tookOver.Store(assert.NoError(t, bucketJob(ctx, b.store, Overwrite, second)))
		}
		return false
	}))
	for n := int64(1); !journalled.Load(); n++ {
		b.reset(holding("old", "0 1"))
		countdown.Store(n)
		tookOver.Store(false)
		err := bucketJob(ctx, stalling, Overwrite, files{"0": "first"})
		if tookOver.Load() {
			require.Error(t, err, "stalled at request %d", n)
			require.NoError(t, bucketJob(ctx, b.store, Overwrite, nil), "stalled at request %d", n)
			b.requireOnly(second, "stalled at request %d", n)
		}
	}
}

func TestAListingThatACommitOverlapsIsNotTakenForWhole(t *testing.T) {
	b, ctx := newBucket(t), t.Context()
	b.reset(files{"0": "new"}) // as a commit leaves it halfway, whose journal the reader has just missed
	var finished atomic.Bool
	reader := b.behind(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		reply := httptest.NewRecorder()
		server.ServeHTTP(reply, r)
		if r.URL.Query().Has("delimiter") && !finished.Swap(true) {
			b.reset(holding("new", "0 1"))
		}
		maps.Copy(w.Header(), reply.Header())
		w.WriteHeader(reply.Code)
		_, _ = reply.Body.WriteTo(w)
	})
	listed, err := storage.List(ctx, reader, []string{bucketOut})
	require.NoError(t, err)
	assert.Len(t, listed, 2)
}

func TestAnUploadThatFailsAfterItsCloseFailsTheCommit(t *testing.T) {
	b := newBucket(t)
	refuses := b.behind(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.URL.Query().Has("partNumber") && strings.HasSuffix(r.URL.Path, "/1") {
			s3test.Answer(http.StatusForbidden, "Injected")(w, r, server)
		} else {
			server.ServeHTTP(w, r)
		}
	})
	for _, size := range []int{1, 2 * smallFile} {
		require.ErrorContains(t, bucketJob(t.Context(), refuses, Create, files{"1": strings.Repeat("x", size)}), "Injected")
		b.requireOnly(files{})
	}
}

func TestABucketsOutputIsInspectedOnceToBeginAndOnceToCommit(t *testing.T) {
	b := newBucket(t)
	b.reset(holding("old", "0"))
	var listings atomic.Int64
	counting := b.behind(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if query := r.URL.Query(); query.Has("list-type") && query.Get("prefix") == "out/" {
			listings.Add(1)
		}
		server.ServeHTTP(w, r)
	})
	require.NoError(t, bucketJob(t.Context(), counting, Rerun, files{"0": "new"}))
	assert.EqualValues(t, 4, listings.Load(), "each inspection is one Stat and one List")
}

func TestARunThatStallsAtItsLastStepLeavesAnothersJournal(t *testing.T) {
	for name, c := range map[string]struct {
		takenOver bool
		want      error
	}{"taken over": {true, errLost}, "only late": {false, nil}} {
		t.Run(name, func(t *testing.T) {
			b, ctx, theirs := newBucket(t), t.Context(), journal{run: "run-theirs"}.String()
			var held atomic.Pointer[swapLock]
			journalFile := s3test.Bucket + "/.out" + storage.JournalSuffix
			stalling := b.behind(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
				if r.Method == http.MethodPut && r.URL.Path == "/bucket/out/"+marker {
					if held.Load().renewed.Store(0); c.takenOver {
						b.changeLock(func(h *holder) { h.id = "theirs" })
						ours, err := storage.ReadFile(ctx, b.store, journalFile)
						assert.NoError(t, errors.Join(err, b.store.Swap(ctx, journalFile, string(ours), theirs)))
					}
				}
				server.ServeHTTP(w, r)
			})
			o, err := Begin(ctx, stalling, bucketOut, Create, nil)
			require.NoError(t, err)
			held.Store(o.held.(*swapLock))
			require.NoError(t, stageFiles(ctx, o, files{"0": "new"}))
			assert.ErrorIs(t, o.Commit(ctx), c.want)
			assert.Equal(t, c.takenOver, b.Files(t, "")[".out"+storage.JournalSuffix] == theirs)
		})
	}
}
