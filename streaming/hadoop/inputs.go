package hadoop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/files/plan"
	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/mapreduce"
)

// maxShipped is how many files of one side file travel with the job; more are staged.
const maxShipped = 100

// reachable reports whether tasks can open what this process calls name.
func (s *submission) reachable(name string) bool {
	return s.FS.OnCluster(name) || s.hadoop.local && storage.OnDisk(name)
}

// each calls visit for every input and side file.
func (s *submission) each(visit func(f *storage.File)) {
	for _, files := range slices.Concat(s.Inputs, slices.Collect(maps.Values(s.SideFiles))) {
		for i := range files {
			visit(&files[i])
		}
	}
}

func (s *submission) paths() (paths []string) {
	s.each(func(f *storage.File) { paths = append(paths, f.Path) })
	return paths
}

// find is plan.Find that also takes the patterns that only Hadoop can list.
func (s *submission) find(ctx context.Context, patterns []string, only *storage.Selection) ([]storage.File, error) {
	files, err := s.Find(ctx, slices.DeleteFunc(slices.Clone(patterns), s.FS.Foreign), only)
	index := map[string]int{}
	for _, pattern := range patterns {
		if err != nil || !s.FS.Foreign(pattern) {
			continue
		}
		found, err := s.listForeign(ctx, pattern, only)
		if err == nil && storage.Finds(pattern, plan.FirstPart(ctx, s.FS, s.Options.Output, s.Ext)) && !mayHold(s.Options.Output, pattern) {
			err = storage.ErrHoldsOutput
		}
		if err != nil {
			return nil, fmt.Errorf("input %s: %w", pattern, err)
		}
		for _, f := range found {
			if i, seen := index[f.Path]; seen {
				files[i].Repeated = true
			} else {
				index[f.Path], files = len(files), append(files, f)
			}
		}
	}
	return files, err
}

// checkUnchanged lists again the inputs that Hadoop has read, since it would not
// notice a change.
func (s *submission) checkUnchanged(ctx context.Context) error {
	for _, l := range s.listings {
		if !slices.ContainsFunc(l.files, func(f storage.File) bool { return s.hadoopOnly[f.Path] || s.manifest.HadoopInputs != nil && l.isInput }) {
			continue
		}
		now, err := s.find(ctx, l.patterns, l.only)
		if err != nil {
			return err
		}
		if !slices.EqualFunc(l.files, now, func(a, b storage.File) bool {
			return a.Path == b.Path && a.Size == b.Size && a.ID == b.ID && a.ModTime.Equal(b.ModTime)
		}) {
			return fmt.Errorf("%s changed while Hadoop read it; run the job again", strings.Join(l.patterns, ", "))
		}
	}
	return nil
}

// listing is what the patterns of a source or a side file gave before the job.
type listing struct {
	patterns []string
	files    []storage.File
	isInput  bool
	only     *storage.Selection
}

// listInputs finds the files, and settles whether Hadoop is to feed their lines.
func (s *submission) listInputs(ctx context.Context) error {
	s.hadoopOnly = map[string]bool{}
	err := s.ListWith(ctx, func(ctx context.Context, patterns []string, only *storage.Selection) ([]storage.File, error) {
		files, err := s.find(ctx, patterns, only)
		s.listings = append(s.listings, listing{patterns, slices.Clone(files), slices.Equal(patterns, s.Options.Input), only})
		return files, err
	})
	if err != nil {
		return err
	}
	if err := s.checkZones(ctx); err != nil {
		return err
	}
	if err := s.probe(ctx); err != nil {
		return err
	}
	return s.planFeed(ctx)
}

// probe finds the files that are erasure-coded, and refuses a compression that
// Sluice cannot read.
func (s *submission) probe(ctx context.Context) (err error) {
	var files []storage.File
	s.each(func(f *storage.File) {
		err = cmp.Or(err, storage.CheckCompression(f.Path))
		if !s.hadoopOnly[f.Path] && f.Size > 0 && s.FS.OnCluster(f.Path) {
			files = append(files, *f)
		}
	})
	if err != nil {
		return err
	}
	closed := make([]bool, len(files))
	err = storage.InParallel(ctx, len(files), func(ctx context.Context, i int) error {
		source := storage.Split{File: files[i]}.Source(ctx, s.FS)
		_, err := source.Open(0)
		if closed[i] = errors.Is(err, errors.ErrUnsupported); closed[i] {
			err = nil
		}
		return cmp.Or(err, source.Close())
	})
	for i, f := range files {
		s.hadoopOnly[f.Path] = closed[i]
	}
	return err
}

// rename points f at a new name in dir, which keeps the extension of its
// compression, and returns f as it was.
func (s *submission) rename(f *storage.File, dir string) (old storage.File) {
	s.copies++
	old, f.Original, f.Version = *f, f.Shown(), storage.Version{}
	if f.Path = storage.Join(dir, fmt.Sprintf("sluice-file-%d", s.copies)); storage.Compressed(old.Path) {
		f.Path += path.Ext(old.Path)
	}
	return old
}

// fetchInputs copies to the staging folder what cannot be read here at will:
// streams, and files that only Hadoop can open.
func (s *submission) fetchInputs(ctx context.Context) error {
	if s.manifest.HadoopInputs != nil {
		s.Inputs[0] = nil // they were listed only for the output to be checked against
	}
	var closed, streams []*storage.File
	s.each(func(f *storage.File) {
		if s.hadoopOnly[f.Path] {
			closed = append(closed, f)
		} else if f.Size < 0 {
			streams = append(streams, f)
		}
	})
	if all := slices.Concat(closed, streams); s.dry && len(all) > 0 {
		return fmt.Errorf("-dry-run has no command for this job, which needs a copy of %s to be made first", all[0].Path)
	}
	for _, f := range streams {
		stream := storage.Split{File: s.rename(f, s.staging)}
		size, err := s.Open(ctx, plan.Split{Split: stream}).Copy(s.FS, f.Path)
		if f.Size = size; err != nil {
			return err
		}
	}
	err := s.fetchForeign(ctx, closed)
	s.BindSideFiles(ctx)
	return err
}

// stageInputs puts every file where the tasks can open it, and gives them their work.
func (s *submission) stageInputs(ctx context.Context) error {
	type transfer struct {
		from storage.Split
		to   string
		file *storage.File
	}
	var transfers []transfer
	staging := s.staging
	if s.dry {
		staging = filepath.Join(s.ship.dir, stagingName)
	}
	add := func(files []storage.File, whole, ship bool) {
		for i := range files {
			f := &files[i]
			if s.reachable(f.Path) || s.delegated(f.Path) || f.Original != "" {
				continue
			}
			seenIn, writtenIn := s.staging, staging
			if ship {
				seenIn, writtenIn = "", s.ship.dir
			}
			from := storage.Split{File: s.rename(f, seenIn), Whole: whole}
			transfers = append(transfers, transfer{from, storage.Join(writtenIn, path.Base(f.Path)), f})
			if ship {
				s.ship.names = append(s.ship.names, f.Path)
			}
		}
	}
	for i, files := range s.Inputs {
		add(files, s.Job.Sources[i].Splitting == mapreduce.ByFile, false)
	}
	for _, files := range s.SideFiles {
		add(files, true, len(files) <= maxShipped)
	}
	s.manifest.Files = s.SideFiles
	err := storage.InParallel(ctx, len(transfers), func(ctx context.Context, i int) (err error) {
		t := transfers[i]
		if s.dry { // Hadoop will copy it, which keeps only its bytes
			t.file.Version, t.file.ModTime = storage.Version{Pinned: true, Sum: t.from.Sum}, time.Time{}
			return link(ctx, t.from.Path, t.to)
		}
		if t.file.Size, err = t.from.Source(ctx, s.FS).Copy(s.FS, t.to); err != nil {
			return fmt.Errorf("copying %s to the cluster: %w", t.from.Path, err)
		}
		return nil
	})
	if err == nil && s.manifest.HadoopInputs == nil {
		err = s.assign(ctx, staging)
	}
	return err
}

func copyFile(ctx context.Context, store mapreduce.Storage, from, to string) (int64, error) {
	return storage.Split{File: storage.File{Path: from}}.Source(ctx, store).Copy(store, to)
}
