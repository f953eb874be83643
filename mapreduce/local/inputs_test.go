package local_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/testing/testjob"
	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/format"
	"github.com/sluice/sluice/mapreduce/local"
)

// oldFile writes a file whose time a later write is sure to change.
func oldFile(t *testing.T, path, text string) string {
	require.NoError(t, os.WriteFile(path, []byte(text), 0o666))
	require.NoError(t, os.Chtimes(path, time.Time{}, time.Now().Add(-time.Hour)))
	return path
}

func appending(text string) func(string) error {
	return func(path string) error {
		f, err := os.OpenFile(path, os.O_APPEND|os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		_, err = f.WriteString(text)
		return errors.Join(err, f.Close())
	}
}

func rewriting(text string) func(string) error {
	return func(path string) error { return os.WriteFile(path, []byte(text), 0o666) }
}

func replacing(text string) func(string) error {
	return func(path string) error {
		return errors.Join(rewriting(text)(path+".new"), os.Rename(path+".new", path))
	}
}

func TestAnInputThatChangesIsReadAsListedOrFails(t *testing.T) {
	const many = 600_000 // lines, which make several splits
	big := strings.Repeat("old\n", many)
	for name, c := range map[string]struct {
		text      string
		change    func(string) error
		want, err string
	}{
		"replaced":               {text: big, change: replacing(strings.Repeat("new\n", many)), err: "was replaced"},
		"rewritten":              {text: big, change: rewriting(strings.Repeat("new\n", many)), err: "was written again"},
		"rewritten longer":       {text: big, change: rewriting(strings.Repeat("new\n", many+9)), err: "was written again"},
		"small and rewritten":    {text: "old\n", change: rewriting("new\nnew\n"), err: "was written again"},
		"removed":                {text: big, change: os.Remove, err: "was removed"},
		"grown":                  {text: big, change: appending("new\nne"), want: fmt.Sprintf("old\t%d\n", many)},
		"grown from nothing":     {change: appending("new\n")},
		"half a line finished":   {text: big + "ol", change: appending("d\nnew\n"), want: fmt.Sprintf("old\t%d\n", many+1)},
		"a last line ended late": {text: "old", change: appending("\nnew"), want: "old\t1\n"},
		"half a line unfinished": {text: "old\no", change: appending("l"), err: "half a last line"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			first, second := oldFile(t, dir+"/a", "go\n"), oldFile(t, dir+"/b", c.text)
			job := mapreduce.New("j", testjob.Map(func(line string, emit func(string, int)) error {
				if line == "go" {
					return c.change(second)
				}
				emit(line, 1)
				return nil
			}), testjob.Sum[string]())
			var out strings.Builder
			_, err := local.Engine{Workers: 1}.Run(t.Context(), job, mapreduce.Options{Input: []string{first, second}, Stdout: &out})
			if c.err != "" {
				require.ErrorContains(t, err, c.err)
				return
			}
			require.NoError(t, err)
			assert.Equal(t, c.want, out.String())
		})
	}
}

func TestAFileRewrittenInsideOneSplitFails(t *testing.T) {
	path := oldFile(t, t.TempDir()+"/a", strings.Repeat("old\n", 200_000))
	change := sync.OnceValue(func() error { return rewriting(strings.Repeat("new\n", 200_000))(path) })
	job := mapreduce.MapOnly("j", testjob.Map(func(string, func(string, int)) error { return change() }))
	_, err := local.Engine{}.Run(t.Context(), job, mapreduce.Options{Input: []string{path}, Stdout: io.Discard})
	assert.ErrorContains(t, err, "was written again")
}

type sideReader struct {
	Side   mapreduce.File `inject:""`
	Change func() error
}

func (m *sideReader) Map(_ string, emit func(string, int)) error {
	if err := m.Change(); err != nil {
		return err
	}
	for line, err := range mapreduce.Records[string](m.Side, nil) {
		if emit(line, 1); err != nil {
			return err
		}
	}
	return nil
}

func TestASideFileThatChangesIsReadAsListedOrFails(t *testing.T) {
	for _, c := range []struct {
		text   string
		change func(string) error
		err    string
	}{
		{"old\n", replacing("new\n"), "was replaced"},
		{"old\n", appending("new\n"), ""},
		{"ol", appending("d\n"), "half a last line"},
	} {
		dir := t.TempDir()
		side := oldFile(t, dir+"/side", c.text)
		job := mapreduce.MapOnly("j", &sideReader{Change: func() error { return c.change(side) }}).File("side", "")
		var out strings.Builder
		_, err := local.Engine{}.Run(t.Context(), job, mapreduce.Options{
			Input: []string{oldFile(t, dir+"/in", "x\n")}, Files: map[string]string{"side": side}, Stdout: &out,
		})
		if c.err != "" {
			assert.ErrorContains(t, err, c.err)
		} else if assert.NoError(t, err) {
			assert.Equal(t, "old\t1\n", out.String())
		}
	}
}

func TestAnOutputInsideTheInputIsRefused(t *testing.T) {
	for _, c := range []struct {
		input, output string
		refused       bool
	}{
		{"in", "in/mon", true}, {"in/*", "in/mon", true}, {"in/{sub,mon}/*", "in/mon", true}, {"links", "in/sub/mon", true},
		{"in/*.txt", "in/mon", false}, {"in", "in/_mon", false}, {"in/*", "in/_mon", false}, {"in", "input", false},
	} {
		dir := testjob.Write(t, map[string]string{"in/a.txt": "x\n", "in/sub/b": "y\n", "links/c": ""})
		require.NoError(t, os.Symlink("../in/sub", dir+"/links/sub"))
		_, err := local.Engine{}.Run(t.Context(), wordCount(), mapreduce.Options{Input: []string{dir + "/" + c.input}, Output: dir + "/" + c.output})
		if c.refused {
			assert.ErrorContains(t, err, "the output lies within it", c)
			assert.NoDirExists(t, dir+"/"+c.output)
		} else {
			assert.NoError(t, err, c)
		}
	}
}

func TestResultsSentIntoTheInputAreRefused(t *testing.T) {
	dir := testjob.Write(t, map[string]string{"a": "x\n"})
	out, err := os.Create(dir + "/z")
	require.NoError(t, err)
	defer func() { assert.NoError(t, out.Close()) }()
	_, err = local.Engine{}.Run(t.Context(), wordCount(), mapreduce.Options{Input: []string{dir}, Stdout: out})
	assert.ErrorContains(t, err, "/z, which is also an input")
}

func TestAFileWithSeveralNamesIsReadOnce(t *testing.T) {
	dir := testjob.Write(t, map[string]string{"2027/a": "x\n"})
	require.NoError(t, errors.Join(os.Symlink("2027", dir+"/latest"), os.Symlink("2027/a", dir+"/0"), os.Link(dir+"/2027/a", dir+"/hard")))
	for _, inputs := range [][]string{{dir}, {dir + "/*"}, {dir + "/latest", dir}} {
		var out strings.Builder
		_, err := local.Engine{}.Run(t.Context(), wordCount(), mapreduce.Options{Input: inputs, Stdout: &out})
		require.NoError(t, err)
		assert.Equal(t, "x\t2\n", out.String(), "the file and its hard link, in %s", inputs)
	}
}

// meter is the disk under the scheme meter:, and counts the bytes that are read.
type meter struct {
	mapreduce.Storage
	read atomic.Int64
}

func (*meter) Abs(_ context.Context, name string) (string, error) { return name, nil }

func (*meter) Stat(_ context.Context, name string) (fs.FileInfo, error) {
	return os.Stat(strings.TrimPrefix(name, "meter://"))
}

func (m *meter) Open(_ context.Context, name string, offset int64) (io.ReadCloser, error) {
	f, err := os.Open(strings.TrimPrefix(name, "meter://"))
	return struct {
		io.Reader
		io.Closer
	}{io.TeeReader(io.NewSectionReader(f, offset, 1<<40), m), f}, err
}

func (m *meter) Write(p []byte) (int, error) {
	m.read.Add(int64(len(p)))
	return len(p), nil
}

func TestNumberingBadLinesReadsTheFileAboutOnce(t *testing.T) {
	type row struct {
		N    int
		Text string
	}
	var text strings.Builder
	text.WriteString("n,text\n")
	for n := 2; text.Len() < 24<<20; n++ {
		fmt.Fprintf(&text, "%d,\"%s\"%s", n, strings.Repeat("x", 200), []string{"\n", "\r\n", "\r"}[n%3])
	}
	path := oldFile(t, t.TempDir()+"/a", text.String())
	check := func(n int) error {
		if n%2000 == 1999 {
			return mapreduce.Bad(fmt.Errorf("line %d", n))
		}
		return nil
	}
	for name, job := range map[string]mapreduce.AnyJob{
		"lines": mapreduce.MapOnly("j", testjob.Map(func(line string, _ func(string, int)) error {
			var n int
			_, _ = fmt.Sscanf(line[:min(len(line), 8)], "%d", &n)
			return check(n)
		})),
		"CSV": mapreduce.MapOnly("j", testjob.Map(func(r row, _ func(string, int)) error { return check(r.N) })).Input(format.CSV[row]()),
	} {
		store, out := &meter{}, filepath.Join(t.TempDir(), "out")
		opts := mapreduce.Options{Input: []string{"meter://" + path}, Output: out, MaxBad: 1000, Storage: map[string]mapreduce.Storage{"meter": store}}
		_, err := local.Engine{Workers: 4}.Run(t.Context(), job, opts)
		require.NoError(t, err)
		t.Log(name, float64(store.read.Load())/float64(text.Len()))
		bad := 0
		for _, part := range testjob.Read(t, out+"/_bad", "") {
			for line := range strings.Lines(part) {
				if fields := strings.Split(line, "\t"); len(fields) > 2 {
					assert.Equal(t, fields[2], fields[1])
					bad++
				}
			}
		}
		assert.Greater(t, bad, 50)
		assert.Less(t, store.read.Load(), 5*int64(text.Len()), name)
	}
}

func TestTotalOrderDividesKeysThatShareALongStart(t *testing.T) {
	var text strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&text, "%s%04d\n", strings.Repeat("ab"[i%2:][:1], 9000), i*7919%1000)
	}
	out := filepath.Join(t.TempDir(), "out")
	job := mapreduce.New("j", words, testjob.Sum[string]()).TotalOrder()
	_, err := local.Engine{}.Run(t.Context(), job, mapreduce.Options{Input: []string{oldFile(t, t.TempDir()+"/a", text.String())}, Output: out, Reducers: 4})
	require.NoError(t, err)
	for n := range 4 {
		part, err := os.ReadFile(fmt.Sprintf("%s/part-%05d", out, n))
		require.NoError(t, err)
		assert.InDelta(t, 250, strings.Count(string(part), "\n"), 60)
	}
}
