package storage

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// tree makes a folder of files, and of links written "name -> target", and enters it.
func tree(t testing.TB, names ...string) string {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	t.Chdir(dir)
	for _, name := range names {
		name, target, isLink := strings.Cut(name, " -> ")
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o777))
		if isLink {
			require.NoError(t, os.Symlink(target, name))
		} else {
			require.NoError(t, os.WriteFile(name, []byte(name), 0o666))
		}
	}
	return filepath.ToSlash(dir)
}

func TestList(t *testing.T) {
	dir := tree(t, "in/a.txt", "in/b.csv", "in/sub/c.txt", "in/_SUCCESS", "in/.a.txt.crc", "in/_bad/d.txt",
		"odd/x[1]", "odd/x1", "odd/a,b", "odd/100%20", "br{a}ce/e.txt", "none/_SUCCESS",
		"links/f.gz -> ../in/a.txt", "links/one -> ../in/sub", "links/two -> ../in/sub",
		"loop/a/up -> ..", "broken/gone -> nowhere")
	for _, c := range []struct{ patterns, names, err string }{
		{patterns: "in", names: "a.txt b.csv sub/c.txt"},
		{patterns: "./in/sub/../", names: "a.txt b.csv sub/c.txt"},
		{patterns: "in/sub/c.txt in/a.txt -", names: "c.txt a.txt -"},
		{patterns: "in/*", names: "a.txt b.csv c.txt"},
		{patterns: "in/*/*.txt", names: "c.txt"},
		{patterns: "*/?.csv", names: "b.csv"},
		{patterns: "in/[a-b].*", names: "a.txt b.csv"},
		{patterns: "in/[!a].* in/[^b].*", names: "b.csv a.txt"},
		{patterns: "in/{sub/c,{a,z},a}.txt", names: "a.txt c.txt"},
		{patterns: "{in/sub,missing}", names: "c.txt"},
		{patterns: "odd/x[1]", names: "x[1]"},
		{patterns: `odd/?\[1\] odd/{a\,b,q}`, names: "x[1] a,b"},
		{patterns: "odd/{a[,]b}", names: "a,b"},
		{patterns: "br{a}ce/*.txt", names: "e.txt"},
		{patterns: "file://" + dir + "/odd/100%20 file:" + dir + "/in/*.csv", names: "100%20 b.csv"},
		{patterns: "in/_bad", names: "d.txt"},
		{patterns: "none"},
		{patterns: "links", names: "f.gz one/c.txt"},
		{patterns: "links in in/a.txt", names: "a.txt b.csv sub/c.txt"},
		{patterns: "in/_SUCCESS", err: "_SUCCESS is hidden"},
		{patterns: "in missing", err: "input missing: no such file"},
		{patterns: "in/a.txt/x", err: "no such file"},
		{patterns: "none/*", err: "wildcards skip"},
		{patterns: "in/[a", err: "not a valid glob"},
		{patterns: "in/{a", err: "lacks a }"},
		{patterns: strings.Repeat("{a,b}", 40), err: "more than 10000 alternatives"},
		{patterns: "loop", err: "links form a loop"},
		{patterns: "broken", err: "gone is a link that leads nowhere"},
		{patterns: "- -", err: "only once"},
		{patterns: "", err: "path is empty"},
		{patterns: "file://in/a.txt", err: "file:///path"},
		{patterns: "s3a://bucket/*", err: "only `submit`"},
	} {
		t.Run(c.patterns, func(t *testing.T) {
			files, err := List(t.Context(), Mux{}, strings.Split(c.patterns, " "))
			if c.err != "" {
				require.ErrorContains(t, err, c.err)
				return
			}
			require.NoError(t, err)
			var names []string
			for _, f := range files {
				names = append(names, f.Name)
				if f.Path == Stdin {
					assert.EqualValues(t, -1, f.Size)
					continue
				}
				info, err := os.Stat(f.Path)
				require.NoError(t, err)
				assert.True(t, filepath.IsAbs(f.Path) && strings.HasSuffix(f.Path, "/"+f.Name), f.Path)
				assert.Equal(t, []any{info.Size(), info.ModTime()}, []any{f.Size, f.ModTime})
			}
			assert.Equal(t, c.names, strings.Join(names, " "))
		})
	}
}

func TestNames(t *testing.T) {
	for _, c := range []struct{ name, scheme, dir, base string }{
		{"a", "", ".", "a"},
		{"/a", "", "/", "a"},
		{"/", "", "/", ""},
		{"a/b:/c//", "", "a/b:", "c"},
		{"C:/a", "", "C:/", "a"},
		{"file:/a/b", "file", "file:/a", "b"},
		{"HDFS://nn:8020/a", "hdfs", "HDFS://nn:8020/", "a"},
		{"hdfs://nn", "hdfs", "hdfs://nn", ""},
		{"s3a:///a", "s3a", "s3a:///", "a"},
	} {
		dir, base := Parent(c.name)
		assert.Equal(t, []string{c.scheme, c.dir, c.base}, []string{Scheme(c.name), dir, base}, c.name)
	}
	assert.Equal(t, "hdfs://nn/a/b/c", Join("hdfs://nn/", "a", "", "b/c"))
	assert.Equal(t, "hdfs:///a", Join("hdfs:///", "a"))
	assert.Equal(t, "a", Join("", "a"))
	assert.Equal(t, "a", Join("a", ""))
}

func TestAbs(t *testing.T) {
	dir := tree(t, "a/b/f", "link -> a/b", "early -> link/new", "self -> self")
	for name, want := range map[string]string{
		"link/f": "/a/b/f", "link/..": "/a", "link/new/deep/": "/a/b/new/deep", "early": "/a/b/new",
		"new/../link": "/a/b", "new/.": "/new", "file://localhost" + dir + "/link": "/a/b",
	} {
		got, err := Disk{}.Abs(t.Context(), name)
		require.NoError(t, err)
		assert.Equal(t, dir+want, got, name)
	}
	_, err := Disk{}.Abs(t.Context(), "self")
	assert.ErrorContains(t, err, "too many links")
}

func TestNothingIsReplaced(t *testing.T) {
	tree(t, "a", "b", "full/c")
	ctx, m := t.Context(), Mux{"other": Disk{}}
	require.NoError(t, m.MkdirAll(ctx, "empty"))
	_, err := m.Create(ctx, "a")
	assert.ErrorIs(t, err, fs.ErrExist)
	assert.ErrorIs(t, m.Rename(ctx, "a", "b"), fs.ErrExist)
	assert.ErrorIs(t, m.Rename(ctx, "full", "empty"), fs.ErrExist)
	assert.ErrorIs(t, m.Rename(ctx, "missing", "new"), fs.ErrNotExist)
	assert.ErrorContains(t, m.Rename(ctx, "a", "other://x/a"), "other storage")
	assert.ErrorIs(t, m.RemoveAll(ctx, "gs://x/a"), errors.ErrUnsupported)
	assert.NoError(t, m.RemoveAll(ctx, "missing"))
}

func FuzzExpand(f *testing.F) {
	for _, s := range []string{"a{b,{c,d}}e", `\{[{,]}`, "{,}{", "[!a]"} {
		f.Add(s)
	}
	f.Fuzz(func(t *testing.T, glob string) {
		all, err := expand(glob)
		if err != nil {
			return
		}
		require.NotEmpty(t, all)
		require.LessOrEqual(t, len(all), maxAlternatives)
		for _, one := range all[:min(len(all), 20)] {
			again, err := expand(one)
			require.NoError(t, err)
			require.Equal(t, []string{one}, again, "no braces are left")
			require.Len(t, negations(one), len(one))
		}
	})
}

func BenchmarkList(b *testing.B) {
	names := make([]string, 20_000)
	for i := range names {
		names[i] = fmt.Sprintf("in/%d/%d", i%100, i)
	}
	tree(b, names...)
	for b.Loop() {
		files, err := List(b.Context(), Disk{}, []string{"in"})
		require.NoError(b, err)
		require.Len(b, files, len(names))
	}
}
