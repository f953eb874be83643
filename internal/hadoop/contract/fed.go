package contract

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	"github.com/sluice/sluice/internal/files/storage"
)

// CanFeed reports whether Hadoop gives the lines that Sluice would read from a file
// of this name, or else fails. It takes Snappy, LZ4 and bzip2 that is cut off for
// whole, and feeds the raw bytes of an extension for which it has no codec.
func CanFeed(name string) bool {
	ext := path.Ext(name)
	return !storage.Compressed(name) || ext == ".gz" || ext == ".deflate"
}

// Feed is the files whose lines Hadoop is to write to the mappers' stdin. Hadoop
// finds and divides them by itself, so its work is held against this list.
type Feed struct {
	Files []FedFile
	// MinSplit is how far apart Hadoop's splits of a file start, at the least.
	MinSplit int64
	// Splits is the most that there can be.
	Splits int
}

// FedFile is one file of a [Feed].
type FedFile struct {
	Path, Name string
	Size       int64
	First      int // the number of its first split
}

// FedSplit is what Hadoop fed to one task.
type FedSplit struct {
	File          int // the index in Feed.Files
	Start, Length int64
}

// NewFeed plans to feed files, in that order.
func NewFeed(files []storage.File, minSplit int64) *Feed {
	feed := &Feed{MinSplit: minSplit}
	for _, f := range files {
		feed.Files = append(feed.Files, FedFile{f.Path, f.Name, f.Size, feed.Splits})
		// Hadoop lets the last split be a tenth larger.
		for left := f.Size; !storage.Compressed(f.Path) && float64(left)/float64(minSplit) > 1.1; left -= minSplit {
			feed.Splits++
		}
		feed.Splits++
	}
	return feed
}

// Find gives the index of the file that Hadoop spells as name, or -1.
func (f *Feed) Find(name string) int {
	_, want := storage.CutRoot(name)
	return slices.IndexFunc(f.Files, func(file FedFile) bool {
		root, rest := storage.CutRoot(file.Path)
		if rest != want {
			return false
		}
		_, sameRoot := storage.Below(root, name)
		return sameRoot
	})
}

// Number orders a split as the input is ordered. Hadoop's own numbers go by size.
func (f *Feed) Number(s FedSplit) int { return f.Files[s.File].First + int(s.Start/f.MinSplit) }

// Check requires that splits cover every byte once, and have numbers of their own.
func (f *Feed) Check(splits []FedSplit) error {
	slices.SortFunc(splits, func(a, b FedSplit) int { return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Start, b.Start)) })
	number := -1
	for i, file := range f.Files {
		var at int64
		for ; len(splits) > 0 && splits[0].File == i && splits[0].Start <= at; splits = splits[1:] {
			if splits[0].Start < at || f.Number(splits[0]) <= number {
				return fmt.Errorf("%s was not divided as planned at byte %d, so records could be repeated", file.Path, splits[0].Start)
			}
			at, number = at+splits[0].Length, f.Number(splits[0])
		}
		if at < file.Size {
			return fmt.Errorf("no task read %s from byte %d of %d: look in Hadoop's configuration for what filters the input, or lets tasks fail", file.Path, at, file.Size)
		}
	}
	return nil
}
