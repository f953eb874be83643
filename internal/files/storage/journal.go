package storage

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync"

	"github.com/sluice/sluice/mapreduce"
)

// JournalSuffix ends the name of the file that lies [Beside] a folder while a
// commit of several steps changes it.
const JournalSuffix = ".sluice-journal"

// StaleSuffix ends the name of the file that lies [Beside] a step's partition from
// when the flow first changes that partition until the step is up to date.
const StaleSuffix = ".sluice-stale"

type evenStale struct{}

// EvenStale lets listings under ctx enter such partitions.
func EvenStale(ctx context.Context) context.Context { return context.WithValue(ctx, evenStale{}, true) }

// Beside names a hidden sibling of dir.
func Beside(dir, suffix string) string {
	parent, base := Parent(dir)
	if len(base) > 200 { // leave room for the suffix in a name of 255 bytes
		base = fmt.Sprintf("%x", sha256.Sum256([]byte(base)))
	}
	return Join(parent, "."+base+suffix)
}

// ErrUnfinished matches the refusal to read a folder that has a journal.
var ErrUnfinished = errors.New("a commit to it is unfinished, so it may be a mix of two results: wait for the run that writes it, or if that has died, run it again")

// committed is storage that refuses to describe anything in a folder that has a
// journal. It serves one listing, and asks about each folder once.
type committed struct {
	mapreduce.Storage
	abs    sync.Map // by name
	clear  sync.Map // the absolute names that have no journal, nor any above them
	looks  sync.Map // of func() error, by the name of a mark
	listed sync.Map // the absolute names of the folders that hold no journal
}

func (c *committed) Abs(ctx context.Context, name string) (string, error) {
	if abs, ok := c.abs.Load(name); ok {
		return abs.(string), nil
	}
	abs, err := c.Storage.Abs(ctx, name)
	if err == nil {
		c.abs.Store(name, abs)
	}
	return abs, err
}

func (c *committed) Stat(ctx context.Context, name string) (fs.FileInfo, error) {
	wait := c.checkAhead(ctx, name)
	info, err := c.Storage.Stat(ctx, name)
	wait()
	return info, c.check(ctx, name, err)
}

// List also gives a folder that is missing for the moment, so that a walk or a
// glob that would have entered it is refused.
func (c *committed) List(ctx context.Context, dir string) ([]fs.FileInfo, error) {
	infos, err := c.Storage.List(ctx, dir)
	if err := c.check(ctx, dir, err); err != nil {
		return nil, err
	}
	marked := false
	for _, info := range infos {
		for _, suffix := range []string{JournalSuffix, StaleSuffix} {
			if name, ok := strings.CutSuffix(info.Name(), suffix); ok && len(name) > 1 && name[0] == '.' {
				infos, marked = append(infos, movedFolder{info, name[1:]}), true
			}
		}
	}
	if abs, err := c.Abs(ctx, dir); err == nil && !marked {
		c.listed.Store(abs, true)
	}
	return infos, nil
}

// check returns err, the outcome of a call on name, unless a journal explains more.
func (c *committed) check(ctx context.Context, name string, err error) error {
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	abs, absErr := c.Abs(ctx, name)
	if absErr == nil {
		absErr = c.checkAbove(ctx, abs)
	}
	if absErr != nil {
		return absErr
	}
	return err
}

func (c *committed) checkAbove(ctx context.Context, abs string) error {
	parent, base := Parent(abs)
	if _, known := c.clear.Load(abs); known || base == "" || parent == abs {
		return nil
	}
	if err := c.checkAbove(ctx, parent); err != nil {
		return err
	}
	for _, mark := range c.marks(ctx, abs) {
		switch err := c.look(ctx, mark); {
		case err == nil:
			return fmt.Errorf("%s: %w", abs, ErrUnfinished)
		case !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) && !errors.Is(err, fs.ErrInvalid):
			return err
		}
	}
	c.clear.Store(abs, true)
	return nil
}

// marks names the files beside abs that would keep it from being read.
func (c *committed) marks(ctx context.Context, abs string) []string {
	parent, base := Parent(abs)
	if _, known := c.listed.Load(parent); known {
		return nil
	}
	if strings.Contains(base, "=") && ctx.Value(evenStale{}) == nil {
		return []string{Beside(abs, JournalSuffix), Beside(abs, StaleSuffix)}
	}
	return []string{Beside(abs, JournalSuffix)}
}

// look gives the error of a mark's Stat. Callers that ask at once share one.
func (c *committed) look(ctx context.Context, mark string) error {
	once, _ := c.looks.LoadOrStore(mark, sync.OnceValue(func() error {
		_, err := c.Storage.Stat(ctx, mark)
		return err
	}))
	return once.(func() error)()
}

// checkAhead looks for all the marks above name at once, in a bucket, where each
// costs a round trip.
func (c *committed) checkAhead(ctx context.Context, name string) (wait func()) {
	var looking sync.WaitGroup
	if _, err := UploaderFor(c.Storage, name); err != nil {
		return looking.Wait
	}
	abs, err := c.Abs(ctx, name)
	for parent, base := Parent(abs); err == nil && base != ""; parent, base = Parent(abs) {
		for _, mark := range c.marks(ctx, abs) {
			looking.Go(func() { _ = c.look(ctx, mark) }) // check reports it
		}
		abs = parent
	}
	return looking.Wait
}

type movedFolder struct {
	fs.FileInfo
	name string
}

func (m movedFolder) Name() string    { return m.name }
func (movedFolder) IsDir() bool       { return true }
func (movedFolder) Mode() fs.FileMode { return fs.ModeDir }
