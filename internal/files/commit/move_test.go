package commit

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/mapreduce"
)

// mover is a Mover that can fail after each file.
type mover struct {
	mapreduce.Storage
	faulty faulty
}

func newMover(fails func() bool) mover {
	f := faulty{renaming: storage.Disk{}, fails: fails}
	return mover{f, f}
}

func (m mover) Empty(ctx context.Context, dir string) error {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if err := m.RemoveAll(ctx, dir+"/"+entry.Name()); err != nil {
			return err
		}
	}
	return nil
}

func (m mover) MoveInto(ctx context.Context, from, to string) error {
	return filepath.WalkDir(from, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		} else if entry.IsDir() {
			return m.MkdirAll(ctx, to+path[len(from):])
		}
		return m.faulty.Rename(ctx, path, to+path[len(from):])
	})
}

func TestFaultAtEveryStepOfAMove(t *testing.T) {
	t.Chdir(t.TempDir())
	const journalFile = ".out" + storage.JournalSuffix
	ctx, healthy := t.Context(), newMover(func() bool { return false })
	before, result := holding("old", "0 1 a/0 a/1"), files{"0": "new", "a/1": "new", "a/2": "new"}
	after := result.with(files{marker: ""})
	for n, more := 1, true; more; n++ {
		require.NoError(t, errors.Join(os.RemoveAll("out"), before.write("out")))
		calls := 0
		err := job(ctx, newMover(func() bool { calls++; return calls >= n }), Overwrite, result)
		if more = calls >= n; err == nil {
			require.Equal(t, after, snapshot(t, "out"))
		}
		requireWholeOrRefused(t, before, after)
		if text, err := os.ReadFile(journalFile); err == nil {
			assert.ErrorIs(t, recoverOutput(ctx, healthy), ErrLocked, "its run lives")
			text = regexp.MustCompile(","+strconv.Itoa(os.Getpid())+",").ReplaceAll(text, []byte(","+strconv.Itoa(deadPid)+","))
			require.NoError(t, os.WriteFile(journalFile, text, 0o666))
			require.NoError(t, recoverOutput(ctx, healthy))
			require.Equal(t, after, snapshot(t, "out"), "after a fault at call %d", n)
			require.NoFileExists(t, journalFile)
		}
	}
}

func TestFaultAtEveryStepOfMovingSeveralTables(t *testing.T) {
	t.Chdir(t.TempDir())
	const journalFile = "out/main/.dt=1" + storage.JournalSuffix
	ctx, target := t.Context(), Target{Dir: "out", Tables: []string{"main", "more"}, Partition: "dt=1"}
	before := []files{holding("old", "0 1"), holding("old", "0")}
	after := []files{holding("new", "0 _bad/0"), holding("new", "")}
	for n, more := 1, true; more; n++ {
		require.NoError(t, errors.Join(os.RemoveAll("out"), before[0].write("out/main/dt=1"), before[1].write("out/more/dt=1")))
		calls := 0
		o, err := target.Begin(ctx, newMover(func() bool { calls++; return calls >= n }), Overwrite, nil)
		if err == nil {
			require.NoError(t, files{"main/0": "new", "_bad/0": "new"}.write(o.Dir()))
			err = o.Commit(ctx)
		}
		more = calls >= n
		want := before
		if text, missing := os.ReadFile(journalFile); missing == nil {
			text = regexp.MustCompile(","+strconv.Itoa(os.Getpid())+",").ReplaceAll(text, []byte(","+strconv.Itoa(deadPid)+","))
			require.NoError(t, os.WriteFile(journalFile, text, 0o666))
			o, err = target.Begin(ctx, newMover(func() bool { return false }), Overwrite, nil)
			require.NoError(t, err)
			o.Abort()
		}
		if err == nil {
			want = after
		}
		require.Equal(t, want, []files{snapshot(t, "out/main/dt=1"), snapshot(t, "out/more/dt=1")}, "after a fault at call %d", n)
		_, err = storage.List(ctx, storage.Disk{}, []string{"out"})
		require.NoError(t, err)
	}
}
