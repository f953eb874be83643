package storagetest

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/mapreduce"
)

func (c *checker) reads(what, name, want string) {
	if got, err := storage.ReadFile(c.ctx, c.store, c.at(name)); c.gives("reading "+what, err, nil) {
		c.equal(what+" holds what was written", string(got) == want, true)
	}
}

func (c *checker) upload() {
	u, ok := c.store.(mapreduce.Uploader)
	if !ok {
		return
	}
	c.make("a/old")
	texts := map[string]string{
		"a/old": "new", "a/empty": "", "a/large": strings.Repeat("0123456789\n", 1<<20), "a/b/dropped": "x", "a/bc": "kept",
	}
	tickets := map[string]string{}
	for name, text := range texts {
		file, err := u.Upload(c.ctx, c.at(name))
		if !c.gives("Upload "+name, err, nil) {
			return
		}
		_, err = io.WriteString(file, text)
		c.gives("writing the upload "+name, errors.Join(err, file.Close()), nil)
		tickets[name] = file.Ticket()
	}
	c.holds("before Finish", "a", "old=5")
	c.gives("Discard", u.Discard(c.ctx, c.at("a/b")), nil)
	c.gives("Finish after Discard", u.Finish(c.ctx, c.at("a/b/dropped"), tickets["a/b/dropped"]), fs.ErrNotExist)
	delete(texts, "a/b/dropped")
	for range 2 {
		for name, text := range texts {
			c.gives("Finish "+name, u.Finish(c.ctx, c.at(name), tickets[name]), nil)
			c.reads("the finished upload "+name, name, text)
		}
		c.gives("Discard with nothing unfinished", u.Discard(c.ctx, c.at("a")), nil)
	}
	c.holds("after Finish", "a", "bc=4", "empty=0", fmt.Sprint("large=", len(texts["a/large"])), "old=3")
}

func (c *checker) swap() {
	u, ok := c.store.(mapreduce.Uploader)
	if !ok {
		return
	}
	c.make("lock")
	c.gives("Swap of a missing file", u.Swap(c.ctx, c.at("missing"), "lock", "new"), fs.ErrNotExist)
	c.gives("Swap of another text", u.Swap(c.ctx, c.at("lock"), "loc", "new"), fs.ErrNotExist)
	var wins, winner atomic.Int32
	var wg sync.WaitGroup
	for i := range int32(8) {
		wg.Go(func() {
			if u.Swap(c.ctx, c.at("lock"), "lock", fmt.Sprint(i)) == nil {
				wins.Add(1)
				winner.Store(i)
			}
		})
	}
	wg.Wait()
	c.equal("Swap calls that succeed, of 8 at once for one text", wins.Load(), 1)
	c.gives("Swap that removes another text", u.Swap(c.ctx, c.at("lock"), "lock", ""), fs.ErrNotExist)
	c.reads("a swapped file", "lock", fmt.Sprint(winner.Load()))
	c.gives("Swap that removes", u.Swap(c.ctx, c.at("lock"), fmt.Sprint(winner.Load()), ""), nil)
	_, err := c.store.Stat(c.ctx, c.at("lock"))
	c.gives("Stat after a Swap that removes", err, fs.ErrNotExist)
}
