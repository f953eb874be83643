package storage

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/sluice/sluice/mapreduce"
)

// Stdin is the Path and the Name of standard input.
const Stdin = "-"

// File is one input.
type File struct {
	Path    string // absolute; it may lead through symbolic links
	Name    string // the path below the folder that was given, or the base name of a file that was
	Size    int64  // as stored; -1 for standard input, a pipe or a device
	ModTime time.Time
}

// List finds the files that patterns name: files, folders at any depth, [Stdin],
// and globs as Hadoop has them. They come in the order of the patterns, and by
// name within each. A pattern that matches nothing is an error; a folder that
// holds nothing is not.
func List(ctx context.Context, store mapreduce.Storage, patterns []string) ([]File, error) {
	l := lister{ctx: ctx, store: store, abs: map[string]string{}}
	for i, pattern := range patterns {
		var err error
		switch {
		case pattern == "":
			return nil, errors.New("an input path is empty")
		case pattern != Stdin:
			err = l.add(filepath.ToSlash(pattern))
		case slices.Contains(patterns[:i], Stdin):
			err = errors.New("standard input can be read only once")
		default:
			l.files = append(l.files, File{Path: Stdin, Name: Stdin, Size: -1})
		}
		if err != nil {
			return nil, fmt.Errorf("input %s: %w", pattern, err)
		}
	}
	return l.files, nil
}

type lister struct {
	ctx   context.Context
	store mapreduce.Storage
	abs   map[string]string // of folders, so that a file costs no call of its own
	files []File
}

func (l *lister) add(pattern string) error {
	matches, err := l.glob(pattern)
	if err != nil {
		return err
	}
	for _, m := range matches {
		dir, base := Parent(m.path)
		if m.info.IsDir() {
			dir, base = m.path, ""
		} else if Hidden(base) {
			return fmt.Errorf("%s is hidden: Hadoop skips names that start with _ or a dot; rename it, or link to it", base)
		}
		if dir, err = l.absolute(dir); err != nil {
			return err
		}
		if err := l.walk(Join(dir, base), base, m.info, nil); err != nil {
			return err
		}
	}
	return nil
}

func (l *lister) absolute(dir string) (abs string, err error) {
	if l.abs[dir] == "" {
		l.abs[dir], err = l.store.Abs(l.ctx, dir)
	}
	return l.abs[dir], err
}

// walk adds a file, or the files of a folder that lies in the folders above.
func (l *lister) walk(path, name string, info fs.FileInfo, above []string) error {
	if err := l.ctx.Err(); err != nil {
		return err
	}
	if info.Mode()&fs.ModeSymlink != 0 {
		return fmt.Errorf("%s is a link that leads nowhere", path)
	}
	if !info.IsDir() {
		file := File{Path: path, Name: name, Size: info.Size(), ModTime: info.ModTime()}
		if !info.Mode().IsRegular() {
			file.Size = -1
		}
		l.files = append(l.files, file)
		return nil
	}
	abs, err := l.absolute(path)
	if err != nil {
		return err
	}
	if slices.Contains(above, abs) {
		return fmt.Errorf("links form a loop: %s leads back to %s", path, abs)
	}
	infos, err := l.store.List(l.ctx, path)
	if err != nil {
		return err
	}
	slices.SortFunc(infos, func(a, b fs.FileInfo) int { return strings.Compare(a.Name(), b.Name()) })
	above = append(above, abs)
	for _, info := range infos {
		if base := info.Name(); !Hidden(base) {
			if err := l.walk(Join(path, base), Join(name, base), info, above); err != nil {
				return err
			}
		}
	}
	return nil
}
