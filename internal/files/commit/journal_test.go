package commit

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/files/storage"
)

// cutShort leaves a commit that has replaced out/a, and has moved out/b away.
func cutShort(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, holding("old", "a/0 b/0 c/0").under("out").with(files{"other/0": ""}).write("."))
	require.ErrorIs(t, job(t.Context(), stopBefore{storage.Disk{}, "out/b", new(bool)}, ReplaceFolders, holding("new", "a/0 b/0")), errFault)
	bury(t)
}

func TestNoJobReadsAnUnfinishedCommit(t *testing.T) {
	cutShort(t)
	require.NoError(t, errors.Join(os.Mkdir("links", 0o777), os.Symlink("../out/c", "links/c"), os.Symlink("out/c/0", "file")))
	list := func(pattern string) error {
		_, err := storage.List(t.Context(), storage.Mux{}, []string{pattern})
		return err
	}
	for pattern := range strings.FieldsSeq("out out/a out/b out/c/0 out/* out/{b,c}/0 o*/c . links file") {
		assert.ErrorIs(t, list(pattern), storage.ErrUnfinished, pattern)
	}
	require.NoError(t, errors.Join(os.RemoveAll("out"), os.RemoveAll("links"), os.Remove("file"))) // as between two renames
	for pattern := range strings.FieldsSeq("out o* */0 .") {
		assert.ErrorIs(t, list(pattern), storage.ErrUnfinished, pattern)
	}
	assert.NoError(t, errors.Join(list("other"), list("ot*")))
}

func TestChangesWhileACommitIsUnfinished(t *testing.T) {
	for script, want := range map[string]string{
		"rm out":                 "",
		"rm out mkdir out":       "",
		"rm out rm .out.sluice":  "",
		"rm .out.sluice":         "may be a mix of two results",
		"rm out/a":               "may be a mix of two results",
		"mkdir out/b/notes":      "is in its way",
		"rm .out.sluice-journal": "no job wrote it",
	} {
		t.Run(script, func(t *testing.T) {
			cutShort(t)
			for command := range slices.Chunk(strings.Fields(script), 2) {
				if command[0] == "rm" {
					require.NoError(t, os.RemoveAll(command[1]))
				} else {
					require.NoError(t, os.MkdirAll(command[1], 0o777))
				}
			}
			err := job(t.Context(), plain{storage.Disk{}}, Create, holding("next", "0"))
			if want != "" {
				assert.ErrorContains(t, err, want)
				assert.NoFileExists(t, "out/"+marker)
				return
			}
			require.NoError(t, err)
			assert.Equal(t, holding("next", "0").under("out").with(files{"other/0": ""}), snapshot(t, "."))
		})
	}
}

func TestWhatTheFirstReleaseSetAsideIsKept(t *testing.T) {
	t.Chdir(t.TempDir())
	left := files{".out.sluice/run-1/old/0/part-00000": "old", ".out.sluice/run-1/_new/part-00000": "new"}
	require.NoError(t, left.write("."))
	assert.ErrorContains(t, job(t.Context(), storage.Disk{}, Overwrite, nil), "run-1/old")
	assert.Equal(t, left, snapshot(t, "."))
}

func TestRunsOnSiblingFoldersOverlap(t *testing.T) {
	t.Chdir(t.TempDir())
	before := holding("old", "0").under("t/dt=1").with(holding("old", "0").under("t/dt=2"))
	require.NoError(t, before.write("."))
	first, err1 := Begin(t.Context(), plain{storage.Disk{}}, "t/dt=1", Overwrite, nil)
	second, err2 := Begin(t.Context(), plain{storage.Disk{}}, "t/dt=2", Overwrite, nil)
	require.NoError(t, errors.Join(err1, err2))
	require.NoError(t, errors.Join(first.Commit(t.Context()), second.Commit(t.Context())))
	assert.Equal(t, files{"t/dt=1/" + marker: "", "t/dt=2/" + marker: ""}, snapshot(t, "."))
}

// logged is the disk, with a note of each sync, rename and removal.
type logged struct {
	storage.Disk
	log *[]string
}

func (l logged) note(verb string, names ...string) {
	cwd, _ := l.Abs(context.Background(), ".")
	for _, name := range names {
		name, _ = filepath.Rel(cwd, name)
		verb += " " + regexp.MustCompile(`\.out\.sluice/run-\w+`).ReplaceAllString(name, "RUN")
	}
	*l.log = append(*l.log, verb)
}

func (l logged) Sync(ctx context.Context, names ...string) error {
	l.note("sync", slices.Sorted(slices.Values(names))...)
	return l.Disk.Sync(ctx, names...)
}

func (l logged) Rename(ctx context.Context, from, to string) error {
	l.note("rename", from, to)
	return l.Disk.Rename(ctx, from, to)
}

func (l logged) Exchange(ctx context.Context, a, b string) error {
	l.note("exchange", a, b)
	return l.Disk.Exchange(ctx, a, b)
}

func (l logged) RemoveAll(ctx context.Context, name string) error {
	l.note("remove", name)
	return l.Disk.RemoveAll(ctx, name)
}

func TestEachStageIsSyncedBeforeTheNext(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux exchanges folders")
	}
	t.Chdir(t.TempDir())
	const result = "sync . .out.sluice RUN RUN/_new RUN/_new/_SUCCESS RUN/_new/a RUN/_new/a/0"
	for mode, want := range [][]string{
		Create:    {result, "rename RUN/_new out", "sync . RUN", "remove RUN"},
		Overwrite: {result, "exchange RUN/_new out", "sync . RUN", "remove RUN"},
		ReplaceFolders: {
			result,
			"sync RUN/journal", "rename RUN/journal .out.sluice-journal", "sync . RUN",
			"rename out/_SUCCESS RUN/replaced/0-0", "sync RUN/_new RUN/replaced out",
			"rename out/a RUN/replaced/1-0", "rename RUN/_new/a out/a", "sync RUN/_new RUN/replaced out",
			"rename out/_SUCCESS RUN/replaced/2-0", "rename RUN/_new/_SUCCESS out/_SUCCESS", "sync RUN/_new RUN/replaced out",
			"rename .out.sluice-journal RUN/replaced/journal", "sync .", "remove RUN",
		},
	} {
		var got []string
		require.NoError(t, job(t.Context(), logged{log: &got}, Mode(mode), holding("x", "a/0")))
		assert.Equal(t, want, got)
	}
}

func FuzzJournal(f *testing.F) {
	f.Add(journal{"run-1", "holder", []step{{put, ""}, {remove, "a/\xff\n\"b"}}}.String())
	f.Add(journalHeader + "run-1\nremove \"../x\"" + journalEnd)
	f.Fuzz(func(t *testing.T, text string) {
		j, ok := parseJournal(text)
		if !ok {
			return
		}
		again, ok := parseJournal(j.String())
		require.True(t, ok)
		require.Equal(t, j, again)
		for _, s := range j.steps {
			require.True(t, storage.Within(filepath.Join("/out", s.rel), "/out"))
		}
	})
}
