package commit

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/internal/testing/hadooptest"
	"github.com/sluice/sluice/internal/testing/s3test"
	"github.com/sluice/sluice/mapreduce"
)

const deadPid = 1<<31 - 2

var errFault = errors.New("injected fault")

// faulty is storage that asks before each call whether to fail it.
type faulty struct {
	renaming
	fails func() bool
	late  bool // a failing rename has happened all the same, as after a timeout
}

func (f faulty) do(op func() error) error {
	if f.fails() {
		return errFault
	}
	return op()
}

func (f faulty) Stat(ctx context.Context, name string) (info fs.FileInfo, err error) {
	err = f.do(func() error { info, err = f.renaming.Stat(ctx, name); return err })
	return info, err
}

func (f faulty) List(ctx context.Context, dir string) (infos []fs.FileInfo, err error) {
	err = f.do(func() error { infos, err = f.renaming.List(ctx, dir); return err })
	return infos, err
}

func (f faulty) Create(ctx context.Context, name string) (w io.WriteCloser, err error) {
	err = f.do(func() error { w, err = f.renaming.Create(ctx, name); return err })
	return w, err
}

func (f faulty) MkdirAll(ctx context.Context, dir string) error {
	return f.do(func() error { return f.renaming.MkdirAll(ctx, dir) })
}

func (f faulty) Rename(ctx context.Context, from, to string) error {
	if f.late {
		err := f.renaming.Rename(ctx, from, to)
		return f.do(func() error { return err })
	}
	return f.do(func() error { return f.renaming.Rename(ctx, from, to) })
}

// RemoveAll can fail after each file.
func (f faulty) RemoveAll(ctx context.Context, name string) error {
	entries, _ := os.ReadDir(name)
	for _, entry := range entries {
		if err := f.RemoveAll(ctx, name+"/"+entry.Name()); err != nil {
			return err
		}
	}
	return f.do(func() error { return f.renaming.RemoveAll(ctx, name) })
}

// CopyProtection cannot copy that of a folder named quota.
func (f faulty) CopyProtection(_ context.Context, from, _ string) error {
	if path.Base(from) == "quota" {
		return errors.ErrUnsupported
	}
	return f.do(func() error { return nil })
}

func (f faulty) MkdirPrivate(ctx context.Context, dir string) error { return f.MkdirAll(ctx, dir) }

func (f faulty) Sync(context.Context, ...string) error { return f.do(func() error { return nil }) }

type faultyDisk struct{ faulty }

func (f faultyDisk) Exchange(ctx context.Context, a, b string) error {
	return f.do(func() error { return storage.Disk{}.Exchange(ctx, a, b) })
}

// bury makes the leases that are left look like those of a dead process.
func bury(t *testing.T) {
	entries, _ := filepath.Glob(".out" + leaseSuffix + "/*")
	for _, entry := range entries {
		h, _ := decodeHolder(filepath.Base(entry))
		h.pid = deadPid
		require.NoError(t, storage.Disk{}.RemoveAll(t.Context(), entry))
		require.NoError(t, os.Mkdir(filepath.Dir(entry)+"/"+h.encode(), 0o777))
	}
}

// requireWhole checks that the output is all as before or all as after.
func requireWhole(t *testing.T, before, after files) {
	t.Helper()
	if got := snapshot(t, "out"); !maps.Equal(got, before) {
		require.Equal(t, after, got)
	}
}

// requireWholeOrRefused lets an output be a mix that has no marker and that no job reads.
func requireWholeOrRefused(t *testing.T, before, after files) {
	t.Helper()
	_, marked := snapshot(t, "out")[marker]
	if _, err := storage.List(t.Context(), storage.Mux{}, []string{"out"}); marked || !errors.Is(err, storage.ErrUnfinished) {
		requireWhole(t, before, after)
	}
}

// recoverOutput does what the next run does first.
func recoverOutput(ctx context.Context, store mapreduce.Storage) error {
	o, err := Begin(ctx, store, "out", Overwrite, nil)
	if err == nil {
		o.Abort()
	}
	return err
}

func TestFaultAtEveryStep(t *testing.T) {
	for name, c := range scenarios {
		for _, kind := range []string{"disk dies", "plain dies", "plain fails once", "plain fails late"} {
			t.Run(name+"/"+kind, func(t *testing.T) {
				t.Chdir(t.TempDir())
				ctx, after := t.Context(), c.new.with(holding("old", c.kept))
				calls := 0
				failAt := func(n int) mapreduce.Storage {
					calls = 0
					f := faulty{storage.Disk{}, func() bool {
						calls++
						return calls == n || calls > n && strings.HasSuffix(kind, "dies")
					}, kind == "plain fails late"}
					if kind == "disk dies" {
						return faultyDisk{f}
					}
					return f
				}
				for n, more := 1, true; more; n++ {
					require.NoError(t, errors.Join(os.RemoveAll("out"), c.old.write("out")))
					err := job(ctx, failAt(n), c.mode, c.new)
					more = calls >= n
					switch {
					case err == nil:
						require.Equal(t, after, snapshot(t, "out"))
					case !errors.Is(err, errFault):
						require.NoError(t, err)
					default:
						requireWholeOrRefused(t, c.old, after)
					}
					bury(t)
					require.NoError(t, recoverOutput(ctx, failAt(1<<30)), "after a fault at call %d", n)
					requireWhole(t, c.old, after)
					left, _ := filepath.Glob(".*")
					require.Empty(t, left, "after a fault at call %d", n)
				}
			})
		}
	}
}

// stopBefore leaves the files as a run does that dies before it renames anything to name.
type stopBefore struct {
	renaming
	name string
	dead *bool
}

func (s stopBefore) Rename(ctx context.Context, from, to string) error {
	if *s.dead = *s.dead || strings.HasSuffix(to, s.name); *s.dead {
		return errFault
	}
	return s.renaming.Rename(ctx, from, to)
}

func TestFaultAtEveryStepOfRecovery(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, target := range map[string]string{"overwrite": "out", "folders": "out/a"} {
		ctx, c, store := t.Context(), scenarios[name], plain{storage.Disk{}}
		for n, more := 1, true; more; n++ {
			require.NoError(t, errors.Join(os.RemoveAll("out"), c.old.write("out")))
			require.ErrorIs(t, job(ctx, stopBefore{store, target, new(bool)}, c.mode, c.new), errFault)
			require.NoDirExists(t, target)
			require.NoError(t, os.Mkdir(target, 0o777)) // as a script might
			bury(t)
			calls := 0
			_ = recoverOutput(ctx, faulty{renaming: store, fails: func() bool { calls++; return calls >= n }})
			more = calls >= n
			bury(t)
			require.NoError(t, recoverOutput(ctx, store))
			require.Equal(t, c.new.with(holding("old", c.kept)), snapshot(t, "out"))
		}
	}
}

// A run can freeze between checking its lease and publishing.
func TestStalledRunCannotPublish(t *testing.T) {
	t.Chdir(t.TempDir())
	ctx, store := t.Context(), plain{storage.Disk{}}
	for n, more := 1, true; more; n++ {
		require.NoError(t, job(ctx, store, Overwrite, holding("old", "0")))
		calls := 0
		_ = job(ctx, faulty{renaming: store, fails: func() bool {
			if calls++; calls == n {
				bury(t)
				require.NoError(t, job(ctx, store, Overwrite, holding("second", "0")))
			}
			return false
		}}, Overwrite, holding("first", "0 1"))
		more = calls >= n
		const untilLeased = 4 // calls before the first run has a lease to lose
		if more && n > untilLeased+1 {
			require.Equal(t, holding("second", "0"), snapshot(t, "out"), "stalled at call %d", n)
		}
	}
}

const victimVariable = "COMMIT_TEST_VICTIM"

func victim(kind string) (mapreduce.Storage, Mode) {
	store, mode := renaming(storage.Disk{}), Overwrite
	if strings.Contains(kind, "plain") {
		store = plain{store}
	}
	if strings.Contains(kind, "folders") {
		mode = ReplaceFolders
	}
	return store, mode
}

var generations = []files{holding("even", "a/0 a/1 a/b/0 c/0"), holding("odd", "a/0 a/2 a/b/1 c/0")}

// TestMain, in a process that is there to be killed, publishes for ever.
func TestMain(m *testing.M) {
	if kind := os.Getenv(victimVariable); kind != "" {
		store, mode := victim(kind)
		for i := 0; ; i++ {
			if err := job(context.Background(), store, mode, generations[i%2]); err != nil {
				panic(err)
			}
			fmt.Println(i)
		}
	}
	s3test.Install()
	hadooptest.Main(m)
}

func TestKill(t *testing.T) {
	self, err := os.Executable()
	require.NoError(t, err)
	rng := rand.New(rand.NewPCG(1, 2))
	for _, kind := range []string{"disk", "disk folders", "plain", "plain folders"} {
		t.Run(kind, func(t *testing.T) {
			t.Chdir(t.TempDir())
			store, mode := victim(kind)
			kept := files{}
			if mode == ReplaceFolders {
				kept = holding("kept", "a/k/0 k/0")
				require.NoError(t, kept.write("out"))
			}
			even, odd := generations[0].with(kept), generations[1].with(kept)
			for range 15 {
				cmd := exec.Command(self)
				cmd.Env, cmd.Stderr = append(os.Environ(), victimVariable+"="+kind), os.Stderr
				stdout, err := cmd.StdoutPipe()
				require.NoError(t, err)
				require.NoError(t, cmd.Start())
				_, err = bufio.NewReader(stdout).ReadString('\n')
				time.Sleep(time.Duration(rng.Int64N(int64(8 * time.Millisecond))))
				require.NoError(t, errors.Join(err, cmd.Process.Kill()))
				require.Error(t, cmd.Wait())
				if kind == "disk" && runtime.GOOS == "linux" {
					requireWhole(t, even, odd)
				}
				requireWholeOrRefused(t, even, odd)
				require.NoError(t, recoverOutput(t.Context(), store))
				requireWhole(t, even, odd)
				assert.False(t, slices.ContainsFunc(slices.Collect(maps.Keys(snapshot(t, "."))), storage.Hidden), "nothing is left")
			}
		})
	}
}
