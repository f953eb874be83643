package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"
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
	Version
	// Original is the path that the user knows, where Path is that of a copy.
	Original string
	// Repeated is whether the patterns lead to the file more than once.
	Repeated bool

	given string // the path that was named, or that a glob matched
	real  string // Path, with no link among its folders
}

// Shown is the file's path as the user knows it.
func (f File) Shown() string { return cmp.Or(f.Original, f.Path) }

// List finds the files that patterns name: files, folders at any depth, [Stdin],
// and globs as Hadoop has them. They come in the order of the patterns, and by
// name within each. A pattern that matches nothing is an error; a folder that
// holds nothing is not. A file that several names lead to comes once.
func List(ctx context.Context, store mapreduce.Storage, patterns []string) ([]File, error) {
	return ListApart(ctx, store, patterns, "", nil)
}

// ListApart is [List] for a run that will write the file output, given as an
// absolute path. It refuses patterns that would find that file. It gives only what
// only picks.
func ListApart(ctx context.Context, store mapreduce.Storage, patterns []string, output string, only *Selection) ([]File, error) {
	l := lister{ctx: ctx, raw: store, store: &committed{Storage: store}, output: output, only: only, abs: map[string]string{}}
	for i, pattern := range patterns {
		var err error
		switch {
		case pattern == "":
			return nil, errors.New("an input path is empty")
		case pattern != Stdin:
			err = l.addSettled(filepath.ToSlash(pattern))
		case slices.Contains(patterns[:i], Stdin):
			err = errors.New("standard input can be read only once")
		default:
			l.files = append(l.files, File{Path: Stdin, Name: Stdin, Size: -1})
		}
		if err != nil && strings.HasPrefix(err.Error(), pattern+": ") {
			return nil, fmt.Errorf("input %w", err)
		} else if err != nil {
			return nil, fmt.Errorf("input %s: %w", pattern, err)
		}
	}
	return l.distinct()
}

type lister struct {
	ctx    context.Context
	store  mapreduce.Storage
	raw    mapreduce.Storage // which does not look for journals
	abs    map[string]string // of folders, so that a file costs no call of its own
	files  []File
	output string
	only   *Selection
	ahead  sync.Map // the listings that [lister.listAhead] has made, by folder
}

// ErrHoldsOutput refuses an input in which a later run would find this run's output.
var ErrHoldsOutput = errors.New("the output lies within it, and would be read as input by the next run; " +
	"write the output elsewhere, or name the inputs more narrowly")

// distinct drops each file that has been found under another name too. It keeps
// the name that has no link in it, or else the first. Hard links are separate files.
func (l *lister) distinct() (files []File, err error) {
	sharing := map[uint64]int{}
	for _, f := range l.files {
		sharing[f.ID]++
	}
	chosen := map[string]int{}
	for i := range l.files {
		f := &l.files[i]
		if f.Size >= 0 && !f.Remote && sharing[f.ID] > 1 { // it may be a link itself
			if f.real, err = l.store.Abs(l.ctx, f.Path); err != nil {
				return nil, err
			}
		}
		j, seen := chosen[f.real]
		if seen {
			f.Repeated, l.files[j].Repeated = true, true
		}
		if !seen || f.Path == f.real && l.files[j].Path != f.real {
			chosen[f.real] = i
		}
	}
	files = l.files[:0]
	for i, f := range l.files {
		if chosen[f.real] == i {
			files = append(files, f)
		}
	}
	return files, nil
}

func (l *lister) add(pattern string) error {
	first := len(l.files)
	matches, err := l.glob(pattern)
	if err != nil {
		return cmp.Or(l.only.EndInput(nil), err)
	}
	if l.output != "" && strings.ContainsAny(pattern, globChars) {
		if glob, err := l.store.Abs(l.ctx, pattern); err == nil && Finds(glob, l.output) {
			return ErrHoldsOutput
		}
	}
	l.listAhead(foldersOf(matches))
	for _, m := range matches {
		dir, base := Parent(m.path)
		if m.info.IsDir() {
			dir, base = m.path, ""
		} else if Hidden(base) {
			return fmt.Errorf("%s is hidden: Hadoop skips names that start with _ or a dot; rename it, or link to it", base)
		}
		if dir, err = l.keepingValues(dir); err != nil {
			return err
		}
		if l.only.Skips(m.path) || l.only.Skips(dir) {
			continue
		}
		from := len(l.files)
		if err := l.walk(Join(dir, base), base, m.info, nil); err != nil {
			return err
		}
		for i := range l.files[from:] {
			l.files[from+i].given = m.path
		}
	}
	return l.only.EndInput(l.files[first:])
}

func (l *lister) absolute(dir string) (abs string, err error) {
	if l.abs[dir] == "" {
		l.abs[dir], err = l.store.Abs(l.ctx, dir)
	}
	return l.abs[dir], err
}

// keepingValues is absolute, except that a link called name=value keeps that name, as it
// does when it is found from above, since formats read columns from it.
func (l *lister) keepingValues(dir string) (string, error) {
	parent, base := Parent(dir)
	if !strings.Contains(dir, "=") || base == "" || base == "." || base == ".." {
		return l.absolute(dir)
	}
	parent, err := l.keepingValues(parent)
	return Join(parent, base), err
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
		file := File{Path: path, Name: name, Size: info.Size(), ModTime: info.ModTime(), real: path}
		file.ID, file.ETag, file.Remote = fileID(info), etagOf(info), IsURL(path) && inode(info) == 0
		if len(above) > 0 {
			file.real = Join(above[len(above)-1], info.Name())
		}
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
	if l.output != "" && Within(l.output, abs) && Finds(abs, l.output) {
		return ErrHoldsOutput
	}
	infos, err := l.list(path)
	if err != nil {
		return err
	}
	slices.SortFunc(infos, func(a, b fs.FileInfo) int { return strings.Compare(a.Name(), b.Name()) })
	above = append(above, abs)
	var folders []string
	for _, info := range infos {
		if info.IsDir() && !Hidden(info.Name()) && !l.skips(info) {
			folders = append(folders, Join(path, info.Name()))
		}
	}
	l.listAhead(folders)
	for _, info := range infos {
		if base := info.Name(); !Hidden(base) && !l.skips(info) {
			if err := l.walk(Join(path, base), Join(name, base), info, above); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *lister) skips(entry fs.FileInfo) bool { return entry.IsDir() && l.only.Skips(entry.Name()) }

// listAhead lists remote folders at once, since each costs a round trip. One that
// fails is listed again in its turn.
func (l *lister) listAhead(folders []string) {
	if len(folders) < 2 || OnDisk(folders[0]) {
		return
	}
	_ = InParallel(l.ctx, len(folders), func(_ context.Context, i int) error {
		infos, err := l.store.List(l.ctx, folders[i]) // one failure must not spoil what the others keep
		if err == nil {
			l.ahead.Store(folders[i], infos)
		}
		return err
	})
}

func (l *lister) list(dir string) ([]fs.FileInfo, error) {
	if infos, ok := l.ahead.LoadAndDelete(dir); ok {
		return infos.([]fs.FileInfo), nil
	}
	return l.store.List(l.ctx, dir)
}

func foldersOf(matches []match) (folders []string) {
	for _, m := range matches {
		if m.info.IsDir() {
			folders = append(folders, m.path)
		}
	}
	return folders
}
