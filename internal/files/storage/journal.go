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
	info, err := c.Storage.Stat(ctx, name)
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
	var suffixes []string
	if _, known := c.listed.Load(parent); !known {
		suffixes = append(suffixes, JournalSuffix)
	}
	if _, known := c.listed.Load(parent); !known && strings.Contains(base, "=") && ctx.Value(evenStale{}) == nil {
		suffixes = append(suffixes, StaleSuffix)
	}
	for _, suffix := range suffixes {
		switch _, err := c.Storage.Stat(ctx, Beside(abs, suffix)); {
		case err == nil:
			return fmt.Errorf("%s: %w", abs, ErrUnfinished)
		case !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) && !errors.Is(err, fs.ErrInvalid):
			return err
		}
	}
	c.clear.Store(abs, true)
	return nil
}

type movedFolder struct {
	fs.FileInfo
	name string
}

func (m movedFolder) Name() string    { return m.name }
func (movedFolder) IsDir() bool       { return true }
func (movedFolder) Mode() fs.FileMode { return fs.ModeDir }
