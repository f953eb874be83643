package flow_test

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/files/commit"
	"github.com/sluice/sluice/internal/files/memfs"
	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/internal/testing/testjob"
	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/flow"
)

// step is h for one step.
func (h *harness) step(name string) *harness {
	one := *h
	one.Step = name
	return &one
}

func (h *harness) fails(want string) {
	h.t.Helper()
	_, err := h.try()
	require.ErrorContains(h.t, err, want)
}

func (h *harness) succeeded() bool {
	home := h.Output
	if h.Partition != "" {
		home = storage.Join(home, "_flow", h.Partition)
	}
	_, err := storage.Mux(h.Storage).Stat(h.t.Context(), home+"/_SUCCESS")
	return err == nil
}

// state is every file and folder of the output. Records differ from run to run, so only their names count.
func (h *harness) state() map[string]string {
	files := testjob.Read(h.t, h.Output, "")
	require.NoError(h.t, filepath.WalkDir(filepath.Dir(h.Output), func(path string, d os.DirEntry, err error) error {
		if name, _ := filepath.Rel(h.Output, path); err == nil && (d.IsDir() || strings.HasSuffix(name, ".json") || strings.HasPrefix(name, "..")) {
			files[filepath.ToSlash(name)] = ""
		}
		return err
	}))
	return files
}

func everyKindOfStep() *flow.Flow {
	f := flow.New("every")
	kept := flow.Job(f, sift()).Named("kept")
	flow.Job(f, mapreduce.MapOnly("audit", refusalCounter), flow.Out(kept, refusals))
	loop := flow.Repeat(f, scaler("loop"), kept, 3, nil)
	last := flow.Job(f, scaler("last"), loop)
	flow.Derive(last, "by", loop, func(c flow.Counters) int { return int(c.Get("Total")) })
	flow.Func(f, "note", func(_ context.Context, d *struct {
		Out flow.Output `inject:""`
	},
	) error {
		_, err := d.Out.Create("note")
		return err
	}).After(kept).Always()
	return f
}

// together runs steps at once, and gives their errors.
func (h *harness) together(steps ...string) error {
	errs := make([]error, len(steps))
	var wg sync.WaitGroup
	for i, name := range steps {
		wg.Go(func() { _, errs[i] = h.step(name).try() })
	}
	wg.Wait()
	return errors.Join(errs...)
}

func TestStepsLeaveWhatOneRunDoes(t *testing.T) {
	input := map[string]string{"dt=2027-01-01/a": "x\n!y\nx\n", "dt=2027-01-02/a": "z\n"}
	for _, c := range []struct {
		partition string
		flow      func() *flow.Flow
		order     [][]string
	}{
		{"", func() *flow.Flow { return diamond(new(atomic.Bool)) }, [][]string{{"top"}, {"left", "right"}, {"bottom"}}},
		{"dt=2027-01-01", everyKindOfStep, [][]string{{"kept"}, {"audit", "loop", "note"}, {"last"}}},
		{"dt=2027-01-01..2027-01-02", everyKindOfStep, [][]string{{"kept"}, {"loop"}, {"audit", "last", "note"}}},
	} {
		t.Run(c.partition, func(t *testing.T) {
			t.Parallel()
			whole, h := newHarness(t, c.flow(), input), newHarness(t, c.flow(), input)
			whole.Partition, h.Partition = c.partition, c.partition
			_, err := whole.try()
			require.NoError(t, err)
			for _, steps := range c.order {
				assert.False(t, h.succeeded())
				require.NoError(t, h.together(steps...))
			}
			assert.Equal(t, whole.state(), h.state())
			again, err := h.try()
			require.NoError(t, err)
			assert.Empty(t, strings.TrimSpace(strings.ReplaceAll(again, "note", "")), "a whole run takes the records")
		})
	}
}

func TestStepNamesWhatItLacks(t *testing.T) {
	broken := new(atomic.Bool)
	h := newHarness(t, diamond(broken), map[string]string{"a": "x\n"})
	h.step("side").fails(`has no step "side": choose from top, left, right, bottom`)
	h.step("bottom").fails("step bottom needs steps that are not up to date: top (it has not run yet, or did not finish), left (top is not), right (top is not)")
	h.runs("top left right bottom")
	h.step("bottom").runs("")

	require.NoError(t, os.WriteFile(h.Input[0]+"/a", []byte("y\n"), 0o666))
	h.step("left").fails("/a changed)")
	assert.True(t, h.succeeded(), "a refusal changes nothing")
	dry := h.step("top")
	dry.DryRun = true
	dry.runs("top:would run")
	h.step("top").runs("top")
	broken.Store(true)
	h.step("left").fails("broken")
	h.step("right").runs("right")
	h.step("bottom").fails("not up to date: left (it has not run yet, or did not finish)")
	broken.Store(false)
	h.step("left").runs("left")
	assert.False(t, h.succeeded())
	h.step("bottom").runs("bottom")
	assert.True(t, h.succeeded())
	assert.Equal(t, "y\t12\n", h.file("bottom/part-00000"))

	h.Force = true
	h.step("left").runs("left")
	assert.False(t, h.succeeded())
}

// onEachLock runs test on a disk, and on storage whose locks are leases.
func onEachLock(t *testing.T, test func(*testing.T, func(*flow.Flow) *harness)) {
	t.Run("disk", func(t *testing.T) { test(t, func(f *flow.Flow) *harness { return newHarness(t, f, nil) }) })
	t.Run("leases", func(t *testing.T) {
		test(t, func(f *flow.Flow) *harness {
			h := newHarness(t, f, nil)
			h.Output, h.Storage = memfs.Root+"out", storage.Mux{memfs.Scheme: new(memfs.FS)}
			return h
		})
	})
}

func TestRunsThatWouldClashAreRefused(t *testing.T) {
	onEachLock(t, func(t *testing.T, open func(*flow.Flow) *harness) {
		f, started, finish := flow.New("clash"), make(chan nothing), make(chan nothing)
		idle := func(context.Context, *nothing) error { return nil }
		first := flow.Func(f, "first", idle)
		flow.Func(f, "slow", func(context.Context, *nothing) error { started <- nothing{}; <-finish; return nil }).After(first).Always()
		flow.Func(f, "other", idle)
		h, ended := open(f), make(chan error)
		h.step("first").runs("first")

		go func() { ended <- h.together("slow") }()
		<-started
		h.step("slow").fails("step slow is running: another run holds it: user ")
		h.fails("step slow is running")
		h.step("first").runs("")
		forced := h.step("first")
		forced.Force = true
		forced.fails("step slow is running")
		h.step("other").runs("other")
		assert.False(t, h.succeeded())
		finish <- nothing{}
		require.NoError(t, <-ended)
		assert.True(t, h.succeeded())

		go func() { ended <- h.together("") }()
		<-started
		require.ErrorIs(t, h.together("other"), commit.ErrLocked)
		finish <- nothing{}
		require.NoError(t, <-ended)
	})
}

func TestManyStepsAtOnceKeepEveryRecordAndTheirLimit(t *testing.T) {
	onEachLock(t, func(t *testing.T, open func(*flow.Flow) *harness) {
		f, names := flow.New("wide").Limit("a/b", 2), strings.Fields("a b c d e f")
		var now, calls atomic.Int32
		for _, name := range names {
			flow.Func(f, name, func(context.Context, *nothing) error {
				calls.Add(1)
				defer now.Add(-1)
				assert.LessOrEqual(t, now.Add(1), int32(2))
				time.Sleep(30 * time.Millisecond)
				return nil
			}).Kind("a/b")
		}
		h := open(f)
		if err := h.together(slices.Concat(names, names)...); err != nil {
			for line := range strings.Lines(err.Error()) {
				assert.Contains(t, line, "is running")
			}
		}
		assert.EqualValues(t, len(names), calls.Load())
		assert.True(t, h.succeeded())
		h.runs("")
	})
}

func TestADayIsUnreadableUntilItsStepsAreDone(t *testing.T) {
	h := newHarness(t, nightly(), map[string]string{"dt=1/a": "!x\n"})
	h.Partition = "dt=1"
	h.runs("kept audit")
	read := func(table string) error {
		_, err := storage.List(t.Context(), storage.Mux{}, []string{h.Output + "/" + table})
		return err
	}
	require.NoError(t, os.WriteFile(h.Input[0]+"/dt=1/b", []byte("!y\n"), 0o666))
	h.step("kept").runs("kept")
	require.NoError(t, read("rejects"))
	require.ErrorIs(t, read("audit"), storage.ErrUnfinished)

	// This is what a run of kept leaves if it is killed just after writing its record.
	for _, name := range []string{"rejects/.dt=1.sluice-stale", "_flow/dt=1/.running/kept"} {
		_, err := storage.WriteFile(t.Context(), storage.Mux{}, h.Output+"/"+name, strings.NewReader(""))
		require.NoError(t, err)
	}
	h.step("audit").runs("audit")
	require.NoError(t, read("audit"))
	assert.NotContains(t, strings.Join(slices.Collect(maps.Keys(h.state())), " "), "/.")
}

func TestStepsGoOnAfterOneThatWritesWhatItReads(t *testing.T) {
	f, dir := flow.New("tally"), testjob.Write(t, map[string]string{"runs": ""})
	first := flow.Func(f, "first", func(context.Context, *nothing) error {
		return os.WriteFile(dir+"/runs", []byte(testjob.Read(t, dir, "")["runs"]+"x"), 0o666)
	}).Reads(dir)
	flow.Func(f, "second", func(context.Context, *nothing) error { return nil }).After(first)
	h := newHarness(t, f, nil)
	for range 2 {
		h.step("first").runs("first")
		h.step("second").runs("second")
		assert.True(t, h.succeeded())
	}
	for name, damage := range map[string]func(dir string) error{
		"removed":  os.RemoveAll,
		"added to": func(dir string) error { return os.WriteFile(dir+"/more", nil, 0o666) },
	} {
		h.step("first").runs("first")
		require.NoError(t, damage(h.Output+"/first"))
		assert.ErrorContains(t, h.together("second"), "first (its output was changed or removed)", name)
	}
}

func TestStepFailsIfItsInputChangedMeanwhile(t *testing.T) {
	f := flow.New("grows")
	h := newHarness(t, f, map[string]string{"a": "x\n"})
	flow.Job(f, mapreduce.MapOnly("copy", testjob.Map(func(string, func(string, int)) error {
		return os.WriteFile(h.Input[0]+"/b", nil, 0o666)
	})))
	h.step("copy").fails("its input changed while it ran")
	assert.False(t, h.succeeded())
}

func TestNoRetry(t *testing.T) {
	f, calls := flow.New("once"), 0
	flow.Func(f, "flaky", func(context.Context, *nothing) error { calls++; return errors.New("down") }).Retry(2, 0)
	h := newHarness(t, f, nil).step("flaky")
	h.fails("down")
	h.NoRetry = true
	h.fails("down")
	assert.Equal(t, 3+1, calls)
}
