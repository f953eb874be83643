// Package storagetest checks an implementation of [mapreduce.Storage].
package storagetest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/sluice/sluice/internal/files/commit"
	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/mapreduce"
)

// Check holds store to all that [mapreduce.Storage] promises, and to each optional
// interface that it has. It works in dir, which must not exist, and removes it.
// The error lists every failure.
//
//	if err := storagetest.Check(t.Context(), store, "vault://host/test"); err != nil {
//		t.Fatal(err)
//	}
func Check(ctx context.Context, store mapreduce.Storage, dir string) error {
	if _, err := store.Stat(ctx, dir); !errors.Is(err, fs.ErrNotExist) {
		return errors.Join(fmt.Errorf("a Stat of %s, which must not exist, does not give fs.ErrNotExist", dir), err)
	}
	c := &checker{ctx: ctx, store: store}
	for i, check := range []func(){c.files, c.folders, c.createOnce, c.rename, c.upload, c.swap, c.protect, c.output} {
		c.dir = storage.Join(dir, fmt.Sprint(i))
		check()
	}
	c.gives("RemoveAll", store.RemoveAll(ctx, dir), nil)
	return errors.Join(c.failures...)
}

type checker struct {
	ctx      context.Context
	store    mapreduce.Storage
	dir      string
	failures []error
}

func (c *checker) at(name string) string { return storage.Join(c.dir, name) }

func (c *checker) gives(what string, got, want error) bool {
	if !errors.Is(got, want) {
		c.failures = append(c.failures, fmt.Errorf("%s: got the error %q, want %q", what, fmt.Sprint(got), fmt.Sprint(want)))
	}
	return errors.Is(got, want)
}

func (c *checker) equal(what string, got, want any) {
	if fmt.Sprint(got) != fmt.Sprint(want) {
		c.failures = append(c.failures, fmt.Errorf("%s: got %v, want %v", what, got, want))
	}
}

func (c *checker) write(name, text string) error {
	_, err := storage.WriteFile(c.ctx, c.store, c.at(name), strings.NewReader(text))
	return err
}

func (c *checker) make(names ...string) {
	for _, name := range names {
		c.gives("Create "+name, c.write(name, name), nil)
	}
}

// holds checks a folder's entries: a file as name=size, a folder with a slash.
func (c *checker) holds(what, dir string, want ...string) {
	infos, err := c.store.List(c.ctx, c.at(dir))
	var got []string
	for _, info := range infos {
		got = append(got, describe(info))
	}
	if slices.Sort(got); c.gives("List "+what, err, nil) {
		c.equal("List "+what, got, want)
	}
}

func describe(info fs.FileInfo) string {
	if info.Mode().IsRegular() == info.IsDir() {
		return info.Name() + ", whose Mode and IsDir disagree"
	} else if info.IsDir() {
		return info.Name() + "/"
	}
	return fmt.Sprint(info.Name(), "=", info.Size())
}

func (c *checker) files() {
	const name, size = "new/a b+%41é=[*].txt", 300_001
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	c.gives("Create below a missing folder", c.write(name, string(data)), nil)
	c.gives("Create an empty file", c.write("new/empty", ""), nil)
	c.holds("of new files", "new", "a b+%41é=[*].txt=300001", "empty=0")
	if info, err := c.store.Stat(c.ctx, c.at(name)); c.gives("Stat of a file", err, nil) {
		c.equal("Stat of a file", describe(info), "a b+%41é=[*].txt=300001")
		c.equal("Stat gives a ModTime", !info.ModTime().IsZero(), true)
	}
	for _, offset := range []int64{0, 1, size - 1, size} {
		what := fmt.Sprint("Open at ", offset)
		if file, err := c.store.Open(c.ctx, c.at(name), offset); c.gives(what, err, nil) {
			got, err := io.ReadAll(file)
			c.gives(what, errors.Join(err, file.Close()), nil)
			c.equal(what+" gives the rest", bytes.Equal(got, data[offset:]), true)
		}
	}
	_, err := storage.ReadFile(c.ctx, c.store, c.at("missing"))
	c.gives("Open of a missing file", err, fs.ErrNotExist)
	if s, ok := c.store.(mapreduce.Syncer); ok {
		c.gives("Sync", s.Sync(c.ctx, c.at(name), c.at("new")), nil)
	}
}

func (c *checker) folders() {
	c.make("a/x", "a/.h", "a/_u", "a/b/y", "ab")
	for range 2 {
		c.gives("MkdirAll", c.store.MkdirAll(c.ctx, c.at("a/c/d")), nil)
	}
	c.holds("of a folder", "a", ".h=4", "_u=4", "b/", "c/", "x=3")
	c.holds("of an empty folder", "a/c/d")
	if info, err := c.store.Stat(c.ctx, c.at("a/b")); c.gives("Stat of a folder", err, nil) {
		c.equal("Stat of a folder", describe(info), "b/")
	}
	want, err := c.store.Abs(c.ctx, c.at("a/missing"))
	c.gives("Abs", err, nil)
	for _, name := range []string{want, c.dir + "/a//missing/", c.dir + "/a/./b/../missing"} {
		got, _ := c.store.Abs(c.ctx, name)
		c.equal("Abs of "+name, got, want)
	}
	for range 2 {
		c.gives("RemoveAll", c.store.RemoveAll(c.ctx, c.at("a")), nil)
	}
	c.holds("after RemoveAll of a", "", "ab=2")
	_, err = c.store.List(c.ctx, c.at("a"))
	c.gives("List of a missing folder", err, fs.ErrNotExist)
}

func (c *checker) createOnce() {
	var wins atomic.Int32
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() {
			if c.write("file", "first") == nil {
				wins.Add(1)
			}
		})
	}
	wg.Wait()
	c.equal("Create calls that succeed, of 8 at once for one name", wins.Load(), 1)
	c.gives("Create of a file that exists", c.write("file", "second"), fs.ErrExist)
	c.holds("after a refused Create", "", "file=5")
}

func (c *checker) rename() {
	r, ok := c.store.(mapreduce.Renamer)
	if !ok {
		return
	}
	c.make("a/b/x", "ab", "file")
	c.gives("MkdirAll", c.store.MkdirAll(c.ctx, c.at("empty")), nil)
	for _, move := range []struct {
		from, to string
		want     error
	}{
		{"ab", "file", fs.ErrExist},
		{"a", "empty", fs.ErrExist},
		{"missing", "new", fs.ErrNotExist},
		{"ab", "missing/new", fs.ErrNotExist},
		{"a", "z", nil},
		{"file", "z/b/file", nil},
	} {
		c.gives("Rename "+move.from+" to "+move.to, r.Rename(c.ctx, c.at(move.from), c.at(move.to)), move.want)
	}
	c.holds("after Rename", "", "ab=2", "empty/", "z/")
	c.holds("of a renamed folder", "z/b", "file=4", "x=5")
}

func (c *checker) protect() {
	p, ok := c.store.(mapreduce.Protector)
	if !ok {
		return
	}
	c.gives("MkdirPrivate", p.MkdirPrivate(c.ctx, c.at("private")), nil)
	c.gives("MkdirAll", c.store.MkdirAll(c.ctx, c.at("copy")), nil)
	if err := p.CopyProtection(c.ctx, c.at("private"), c.at("copy")); !errors.Is(err, errors.ErrUnsupported) {
		c.gives("CopyProtection", err, nil)
	}
	private, err1 := c.store.Stat(c.ctx, c.at("private"))
	copied, err2 := c.store.Stat(c.ctx, c.at("copy"))
	if c.gives("Stat", errors.Join(err1, err2), nil) {
		c.equal("the mode after CopyProtection", copied.Mode(), private.Mode())
	}
}

// output commits a result, and then another over it, as a job does.
func (c *checker) output() {
	if _, err := storage.AsRenamer(c.store); err != nil {
		return
	}
	for _, part := range []string{"first", "second"} {
		out, err := commit.Begin(c.ctx, c.store, c.at("out"), commit.Overwrite, nil)
		if !c.gives("claiming an output", err, nil) {
			return
		}
		_, err = storage.WriteFile(c.ctx, out.Storage(), storage.Join(out.Dir(), part), strings.NewReader("x"))
		c.gives("committing an output", errors.Join(err, out.Commit(c.ctx)), nil)
		c.holds("of an output", "out", "_SUCCESS=0", part+"=1")
		c.holds("beside an output", "", "out/")
	}
}
