package hadoop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/sluice/sluice/internal/files/plan"
	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/internal/wiring/param"
	"github.com/sluice/sluice/mapreduce"
)

const (
	transfers  = 16  // at once
	maxShipped = 100 // files of one side file; more are staged instead
)

// inputs is what submit knows of the files beyond the plan's lists.
type inputs struct {
	closed map[string]bool   // the paths that only Hadoop can read
	shown  map[string]string // of each copy, the original
	copies int
}

// reachable reports whether tasks can open what this process calls name.
func (s *submission) reachable(name string) bool {
	scheme := storage.Scheme(name)
	return scheme == "hdfs" || s.hadoop.local && (scheme == "" || scheme == "file")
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

// canFeed reports whether the job could take its input as Hadoop's lines.
func (s *submission) canFeed() bool {
	return !s.Job.IsJoin() && mapreduce.Splitting(s.Job.Sources[0].Splitting) == mapreduce.ByLine &&
		(!s.Job.TotalOrder || s.Options.Reducers == 1) &&
		// Hadoop reads zstd only with its native library, and no hidden name at all.
		!slices.ContainsFunc(s.Inputs[0], func(f storage.File) bool { return path.Ext(f.Path) == ".zst" }) &&
		!slices.ContainsFunc(s.Options.Input, func(pattern string) bool {
			return pattern == storage.Stdin || !s.FS.Foreign(pattern) && !s.reachable(pattern) || storage.Hidden(path.Base(pattern))
		})
}

// listInputs finds the files, and settles whether Hadoop is to feed their lines.
func (s *submission) listInputs(ctx context.Context) (err error) {
	s.files = inputs{closed: map[string]bool{}, shown: map[string]string{}}
	s.Inputs, s.SideFiles = make([][]storage.File, len(s.Job.Sources)), map[string][]storage.File{}
	for i := range s.Inputs {
		patterns := s.Patterns(i)
		native := slices.DeleteFunc(slices.Clone(patterns), s.FS.Foreign)
		if s.Inputs[i], err = storage.List(ctx, s.FS, native); err != nil {
			return err
		}
		for _, pattern := range patterns {
			if s.FS.Foreign(pattern) {
				files, err := s.listForeign(ctx, pattern)
				if s.Inputs[i] = append(s.Inputs[i], files...); err != nil {
					return fmt.Errorf("input %s: %w", pattern, err)
				}
			}
		}
	}
	for name, pattern := range s.Options.Files {
		if !s.FS.Foreign(pattern) {
			s.SideFiles[name], err = plan.ListSideFile(ctx, s.FS, name, pattern)
		} else if s.SideFiles[name], err = s.listForeign(ctx, pattern); err != nil {
			err = fmt.Errorf("side file -%s: %w", param.Flag(name), err)
		}
		if err != nil {
			return err
		}
	}
	undecodable, err := s.probe(ctx)
	if err != nil {
		return err
	}
	closed := slices.ContainsFunc(s.Inputs[0], func(f storage.File) bool { return s.files.closed[f.Path] })
	if !s.canFeed() || !closed && undecodable == nil {
		return undecodable
	}
	for _, pattern := range s.Options.Input {
		if !s.FS.Foreign(pattern) {
			if pattern, err = s.FS.Abs(ctx, pattern); err != nil {
				return err
			}
		}
		s.manifest.Fed = append(s.manifest.Fed, pattern)
	}
	return nil
}

// probe finds the files that are erasure-coded, and returns the refusal of one
// whose compression only Hadoop knows.
func (s *submission) probe(ctx context.Context) (undecodable, err error) {
	var files []storage.File
	s.each(func(f *storage.File) {
		if !s.files.closed[f.Path] && f.Size > 0 && (storage.Scheme(f.Path) == "hdfs" || storage.Compressed(f.Path)) {
			files = append(files, *f)
		}
	})
	refusals := make([]error, len(files))
	err = inParallel(ctx, len(files), func(ctx context.Context, i int) error {
		source := storage.Split{File: files[i]}.Source(ctx, s.FS)
		_, err := source.Open(0)
		if errors.Is(err, errors.ErrUnsupported) {
			refusals[i], err = err, nil
		}
		return cmp.Or(err, source.Close())
	})
	for i, refusal := range refusals {
		if refusal == nil {
			continue
		}
		if file, err := s.FS.Open(ctx, files[i].Path, 0); err != nil {
			s.files.closed[files[i].Path] = true
		} else {
			undecodable, _ = refusal, file.Close()
		}
	}
	return undecodable, err
}

// rename points f at a new name in dir, which keeps the extension of its
// compression, and returns the old one.
func (s *submission) rename(f *storage.File, dir string) (old string) {
	s.files.copies++
	old, f.Path = f.Path, storage.Join(dir, fmt.Sprintf("sluice-file-%d", s.files.copies))
	if storage.Compressed(old) {
		f.Path += path.Ext(old)
	}
	s.files.shown[f.Path] = cmp.Or(s.files.shown[old], old)
	return old
}

// fetchInputs copies to the staging folder what cannot be read here at will:
// streams, and files that only Hadoop can open.
func (s *submission) fetchInputs(ctx context.Context) error {
	if s.manifest.Fed != nil {
		s.Inputs[0] = nil // they were listed only for the output to be checked against
	}
	var closed, streams []*storage.File
	s.each(func(f *storage.File) {
		if s.files.closed[f.Path] {
			closed = append(closed, f)
		} else if f.Size < 0 {
			streams = append(streams, f)
		}
	})
	if all := slices.Concat(closed, streams); s.dry && len(all) > 0 {
		return fmt.Errorf("-dry-run has no command for this job, which needs a copy of %s to be made first", all[0].Path)
	}
	for _, f := range streams {
		from, err := io.NopCloser(s.Options.Stdin), error(nil)
		if old := s.rename(f, s.staging); old != storage.Stdin {
			from, err = s.FS.Open(ctx, old, 0)
		}
		if err != nil {
			return err
		}
		stream := storage.Stream(ctx, "", from) // so that a read that blocks can be interrupted
		r, err := stream.Open(0)
		if err == nil {
			f.Size, err = storage.WriteFile(ctx, s.FS, f.Path, r)
		}
		if err := cmp.Or(err, stream.Close(), from.Close()); err != nil {
			return err
		}
	}
	if err := s.fetchForeign(ctx, closed); err != nil {
		return err
	}
	for name, files := range s.SideFiles {
		s.SetSideFile(ctx, name, files)
	}
	return nil
}

// stageInputs puts every file where the tasks can open it, and gives them their work.
func (s *submission) stageInputs(ctx context.Context) error {
	for _, files := range s.SideFiles {
		for i := range files {
			if f := &files[i]; !s.reachable(f.Path) && storage.Scheme(f.Path) == "" && len(files) <= maxShipped && !s.staged(f.Path) {
				old := s.rename(f, "")
				if err := s.kit.link(ctx, f.Path, old); err != nil {
					return err
				}
			}
		}
	}
	var copies [][2]string
	s.each(func(f *storage.File) {
		if !s.reachable(f.Path) && s.files.shown[f.Path] == "" {
			old := s.rename(f, s.staging)
			copies = append(copies, [2]string{old, f.Path})
		}
	})
	s.manifest.Files = s.SideFiles
	err := inParallel(ctx, len(copies), func(ctx context.Context, i int) (err error) {
		from, to := copies[i][0], copies[i][1]
		if s.dry {
			return link(ctx, from, filepath.Join(s.kit.dir, stagingName, path.Base(to)))
		}
		if _, err = copyFile(ctx, s.FS, from, to); err != nil {
			err = fmt.Errorf("copying %s to the cluster: %w", from, err)
		}
		return err
	})
	if err != nil || s.manifest.Fed != nil {
		return err
	}
	dir := s.staging
	if s.dry {
		dir = filepath.Join(s.kit.dir, stagingName)
	}
	_, err = storage.WriteFile(ctx, s.FS, storage.Join(dir, assignmentsName), s.assign())
	return err
}

func (s *submission) staged(name string) bool { return strings.HasPrefix(name, s.staging+"/") }

func inParallel(ctx context.Context, count int, do func(ctx context.Context, i int) error) error {
	group, inner := errgroup.WithContext(ctx)
	group.SetLimit(transfers)
	for i := 0; i < count && inner.Err() == nil; i++ {
		group.Go(func() error { return do(inner, i) })
	}
	return cmp.Or(group.Wait(), context.Cause(ctx))
}

func copyFile(ctx context.Context, store mapreduce.Storage, from, to string) (int64, error) {
	file, err := store.Open(ctx, from, 0)
	if err != nil {
		return 0, err
	}
	n, err := storage.WriteFile(ctx, store, to, file)
	return n, cmp.Or(err, file.Close())
}
