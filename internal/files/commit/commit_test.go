package commit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/mapreduce"
)

type renaming interface {
	mapreduce.Storage
	mapreduce.Renamer
}

// plain is the disk with no more than an output needs.
type plain struct{ renaming }

// onBoth runs a test in an empty folder, on each kind of storage.
func onBoth(t *testing.T, test func(*testing.T, mapreduce.Storage)) {
	for name, store := range map[string]mapreduce.Storage{"disk": storage.Mux{}, "plain": plain{storage.Disk{}}} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			test(t, store)
		})
	}
}

// files maps paths to their contents. An empty folder is a path that ends in "/".
type files map[string]string

// holding gives files that all hold text, and the marker.
func holding(text, names string) files {
	f := files{marker: ""}
	for name := range strings.FieldsSeq(names) {
		f[name] = text
	}
	return f
}

func (f files) with(more files) files {
	f = maps.Clone(f)
	maps.Copy(f, more)
	return f
}

func (f files) under(dir string) files {
	moved := files{}
	for name, text := range f {
		moved[dir+"/"+name] = text
	}
	return moved
}

func (f files) write(dir string) error {
	for name, text := range f {
		folder, base := filepath.Split(dir + "/" + name)
		if err := os.MkdirAll(folder, 0o777); err != nil {
			return err
		}
		if base != "" {
			if err := os.WriteFile(folder+base, []byte(text), 0o666); err != nil {
				return err
			}
		}
	}
	return nil
}

func snapshot(t testing.TB, dir string) files {
	found := files{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return unlessMissing(err)
		}
		delete(found, filepath.Dir(name)+"/")
		if entry.IsDir() {
			found[name+"/"] = ""
		} else if entry.Type().IsRegular() {
			text, err := os.ReadFile(filepath.Join(dir, name))
			found[name] = string(text)
			return err
		}
		return nil
	})
	require.NoError(t, err)
	return found
}

// job writes result to "out".
func job(ctx context.Context, store mapreduce.Storage, mode Mode, result files) error {
	o, err := Begin(ctx, store, "out", mode, nil)
	if err != nil {
		return err
	}
	defer o.Abort()
	if err := result.write(o.Dir()); err != nil {
		return err
	}
	return o.Commit(ctx)
}

var scenarios = map[string]struct {
	mode     Mode
	old, new files
	kept     string // what stays of old
}{
	"create":         {Create, files{}, holding("new", "part-0 part-1"), ""},
	"overwrite":      {Overwrite, holding("old", "part-0 part-1 _bad/x"), holding("new", "part-0 sub/x"), ""},
	"in place":       {Overwrite, holding("old", "0 1 a/0 b/0 quota/0 quota/1"), holding("new", "0 a/1 c/0 quota/1"), ""},
	"first folders":  {ReplaceFolders, files{}, holding("new", "a/0 b/c/0"), ""},
	"folders":        {ReplaceFolders, holding("old", "a/0 a/1 b/0 c/d/0 c/e/0 _bad/1"), holding("new", "a/0 c/d/1 f/g/0 _bad/0"), "b/0 c/e/0 _bad/1"},
	"nested folders": {ReplaceFolders, holding("old", "a/0 a/b/0 a/b/c/0 a/d/e/0"), holding("new", "a/1 a/b/1 a/f/1"), "a/b/c/0 a/d/e/0"},
	"top files":      {ReplaceFolders, holding("old", "0 a/0 b/0 _bad/0"), holding("new", "1 a/1"), "b/0 _bad/0"},
}

func TestPublish(t *testing.T) {
	for name, c := range scenarios {
		t.Run(name, func(t *testing.T) {
			onBoth(t, func(t *testing.T, store mapreduce.Storage) {
				require.NoError(t, c.old.write("out"))
				require.NoError(t, job(t.Context(), store, c.mode, c.new))
				assert.Equal(t, c.new.with(holding("old", c.kept)).under("out"), snapshot(t, "."))
			})
		})
	}
}

func TestReplacingFoldersKeepsEveryBadRecordOnce(t *testing.T) {
	onBoth(t, func(t *testing.T, store mapreduce.Storage) {
		const a, b, c = "f\tline 1\twhy\ta\n", "f\tline 1\twhy\tb\n", "f\tline 2\twhy\tb\n"
		for _, bad := range []string{a, b, b, strings.Replace(a, "why", "reworded", 1), b + c + c, c + c} {
			require.NoError(t, job(t.Context(), store, ReplaceFolders, files{"day/0": "", "_bad/0": bad}))
		}
		assert.Equal(t, files{"0": a, "0.2": b, "0.3": c + c}, snapshot(t, "out/_bad"))
	})
}

func TestLifeCycle(t *testing.T) {
	onBoth(t, func(t *testing.T, store mapreduce.Storage) {
		dir := "made/for/" + strings.Repeat("n", 255)
		ctx, cancel := context.WithCancel(t.Context())
		o, err := Begin(ctx, store, dir, Create, nil)
		require.NoError(t, err)
		assert.NoDirExists(t, o.Dir())
		assert.DirExists(t, filepath.Dir(o.Dir()))
		require.NoError(t, errors.Join(files{"x": ""}.write(o.Dir()), files{"x": ""}.write(o.Scratch())))
		cancel()
		o.Abort()
		assert.Empty(t, snapshot(t, "."))
		assert.ErrorContains(t, o.Commit(t.Context()), "already")

		o, err = Begin(t.Context(), store, dir, Create, nil)
		require.NoError(t, err)
		assert.ErrorIs(t, o.Commit(ctx), context.Canceled)
		assert.Empty(t, snapshot(t, "."))

		require.NoError(t, os.MkdirAll(dir, 0o777))
		o, err = Begin(t.Context(), store, dir, Create, nil)
		require.NoError(t, err)
		require.NoError(t, o.Commit(t.Context()))
		o.Abort()
		assert.Equal(t, files{marker: ""}.under(dir), snapshot(t, "."))
	})
}

func TestRefusals(t *testing.T) {
	onBoth(t, func(t *testing.T, store mapreduce.Storage) {
		before := holding("x", "sub/part-0").under("out").with(files{"mine/notes": "x", "out2/in": "x", "empty/": ""})
		require.NoError(t, before.write("."))
		for link, target := range map[string]string{"alias": "out", "part": "out/sub/part-0", "out/away": "../mine"} {
			require.NoError(t, os.Symlink(target, link))
		}
		all := []Mode{Create, Overwrite, ReplaceFolders}
		for _, c := range []struct {
			dir, input string
			modes      []Mode
			err        string
		}{
			{"out", "out2/in", all[:1], "use -overwrite"},
			{"out", "out/../out2", all[:1], "use -overwrite"},
			{"out", "-", all[:1], "use -overwrite"},
			{"out", "s3a://bucket/out", all[:1], "use -overwrite"},
			{"out", "out/", all, "holds, the input"},
			{"empty", "empty", all, "holds, the input"},
			{"out", "out/sub/part-0", all, "holds, the input"},
			{"alias", "out/sub", all, "holds, the input"},
			{"out", "part", all, "holds, the input"},
			{"out", "out/away/notes", all, "holds, the input"},
			{"mine", "out2", all, "no job wrote it"},
			{"mine/notes", "out2", all, "is a file"},
			{"mine/notes/x", "out2", all, "not a directory"},
			{"", "out2", all, "empty"},
		} {
			for _, mode := range c.modes {
				_, err := Begin(t.Context(), store, c.dir, mode, []string{c.input})
				assert.ErrorContains(t, err, c.err, "%+v", c)
			}
		}
		assert.ErrorContains(t, job(t.Context(), store, ReplaceFolders, holding("y", "sub/1 away/1")), "is a link")
		assert.ErrorContains(t, job(t.Context(), store, ReplaceFolders, holding("y", "a/1 sub/part-0/1")), "a file on one side")
		assert.Equal(t, before, snapshot(t, "."))
	})
}

func TestChangesWhileTheJobRuns(t *testing.T) {
	onBoth(t, func(t *testing.T, store mapreduce.Storage) {
		o, err := Begin(t.Context(), store, "out", Overwrite, nil)
		require.NoError(t, err)
		require.NoError(t, os.RemoveAll(".out.sluice"))
		require.NoError(t, files{"part-1": "the later half"}.write(o.Dir()))
		assert.ErrorContains(t, o.Commit(t.Context()), "was removed")

		o, err = Begin(t.Context(), store, "out", Overwrite, nil)
		require.NoError(t, err)
		require.NoError(t, files{"notes": "x"}.write("out"))
		assert.ErrorContains(t, o.Commit(t.Context()), "no job wrote it")
		assert.Equal(t, files{"out/notes": "x"}, snapshot(t, "."))
	})
}

func TestOverwriteOnDisk(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, holding("old", "0").write("real"))
	require.NoError(t, errors.Join(os.Chmod("real", 0o710), os.Symlink("real", "out")))
	require.NoError(t, job(t.Context(), storage.Disk{}, Overwrite, holding("new", "1")))
	assert.Equal(t, holding("new", "1").under("real"), snapshot(t, "."), "the link is followed")
	info, err := os.Stat("out")
	require.NoError(t, err)
	assert.EqualValues(t, 0o710, info.Mode().Perm())

	t.Chdir("real")
	_, err = Begin(t.Context(), storage.Disk{}, ".", Overwrite, nil)
	assert.ErrorContains(t, err, "current folder")
}

func BenchmarkCommit(b *testing.B) {
	for _, n := range []int{1, 10_000} {
		for name, mode := range map[string]Mode{"Overwrite": Overwrite, "ReplaceFolders": ReplaceFolders} {
			b.Run(fmt.Sprint(name, n), func(b *testing.B) {
				b.Chdir(b.TempDir())
				result := files{marker: ""}
				for i := range n {
					result[fmt.Sprint("dt=", i, "/part-00000")] = "x"
				}
				require.NoError(b, result.write("out"))
				for b.Loop() {
					o, err := Begin(b.Context(), storage.Disk{}, "out", mode, nil)
					require.NoError(b, err)
					b.StopTimer()
					require.NoError(b, result.write(o.Dir()))
					b.StartTimer()
					require.NoError(b, o.Commit(b.Context()))
				}
			})
		}
	}
}

func TestRerunDropsNoFolder(t *testing.T) {
	onBoth(t, func(t *testing.T, store mapreduce.Storage) {
		ctx, week := AsRerun(t.Context(), "out"), holding("old", "0 a/0 b/c/0 d/0 _bad/0")
		require.NoError(t, week.write("out"))
		err := job(ctx, store, Overwrite, holding("new", "a/0 b/0"))
		require.ErrorIs(t, err, ErrWouldDrop)
		assert.ErrorContains(t, err, ": b/c, d;")
		assert.Equal(t, week.under("out"), snapshot(t, "."))

		again := holding("new", "a/1 b/c/1 d/1 e/1")
		require.NoError(t, job(ctx, store, Overwrite, again))
		assert.Equal(t, again.under("out"), snapshot(t, "."))
	})
}
