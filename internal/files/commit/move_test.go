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
