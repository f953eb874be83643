package commit

import (
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/mapreduce"
)

func TestSecondRunIsToldWhoHolds(t *testing.T) {
	onBoth(t, func(t *testing.T, store mapreduce.Storage) {
		unlock, err := Lock(t.Context(), store, "new/out")
		require.NoError(t, err)
		_, err = Begin(t.Context(), store, "./new/out/", Overwrite, nil)
		require.ErrorIs(t, err, ErrLocked)
		me := thisProcess()
		assert.ErrorContains(t, err, fmt.Sprintf("user %s on host %s, pid %d, since 2", me.user, me.host, os.Getpid()))
		unlock()
		unlock()
		assert.Empty(t, snapshot(t, "."))
	})
}

func TestOneHolderAtATime(t *testing.T) {
	onBoth(t, func(t *testing.T, store mapreduce.Storage) {
		var holders, turns atomic.Int32
		var wg sync.WaitGroup
		for range 4 {
			wg.Go(func() {
				for turns.Load() < 100 && !t.Failed() {
					unlock, err := Lock(t.Context(), store, "out")
					if err != nil {
						assert.ErrorIs(t, err, ErrLocked)
						continue
					}
					assert.EqualValues(t, 1, holders.Add(1))
					time.Sleep(100 * time.Microsecond)
					holders.Add(-1)
					turns.Add(1)
					unlock()
				}
			})
		}
		wg.Wait()
	})
}

func TestLeaseLivesByItsHeartbeat(t *testing.T) {
	t.Chdir(t.TempDir())
	synctest.Test(t, func(t *testing.T) {
		ctx, store := t.Context(), plain{storage.Disk{}}
		first, err := Begin(ctx, store, "out", Overwrite, nil)
		require.NoError(t, err)
		require.NoError(t, holding("first", "0").write(first.Dir()))
		time.Sleep(3*expiry + time.Second)
		assert.ErrorContains(t, job(ctx, store, Overwrite, nil), "its lease ends at")

		first.locks[0].claim.(*lease).stop() // as if the process were frozen
		time.Sleep(expiry - heartbeat)
		assert.ErrorIs(t, job(ctx, store, Overwrite, nil), ErrLocked)
		time.Sleep(heartbeat)
		second, err := Begin(ctx, store, "out", Overwrite, nil)
		require.NoError(t, err)
		require.NoError(t, holding("second", "0").write(second.Dir()))

		assert.ErrorIs(t, first.Commit(ctx), errLost)
		require.NoError(t, second.Commit(ctx))
		assert.Equal(t, holding("second", "0").under("out"), snapshot(t, "."))
	})
}

func TestPidOfAnotherHostSaysNothing(t *testing.T) {
	t.Chdir(t.TempDir())
	h := newHolder()
	h.host, h.pids, h.pid = "a,b:c", "elsewhere", deadPid
	require.NoError(t, os.MkdirAll(".out"+leaseSuffix+"/"+h.encode(), 0o777))
	_, err := Lock(t.Context(), plain{storage.Disk{}}, "out")
	assert.ErrorContains(t, err, "on host a,b:c")
}
