package hadoop

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/files/commit"
	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/internal/spec/usage"
)

// This file reaches, through `hadoop fs`, the storage that only Hadoop can open.
// Each call costs a JVM, so there are few.

// pathsPerCall keeps a command line well within the system's limit.
const pathsPerCall = 500

func (s *submission) shell(ctx context.Context, args ...string) error {
	_, err := capture(s.hadoop.tool(ctx, s.hadoop.command, "fs", args...))
	return err
}

type entry struct {
	path  string
	size  int64
	time  time.Time // to the minute
	isDir bool
}

// listed matches a line of `hadoop fs -ls`, whose owner and group may be blank.
var listed = regexp.MustCompile(`^([-d])\S{9,10} .*? (\d+) (\d{4}-\d\d-\d\d \d\d:\d\d) (.+)$`)

// ls lists what a glob matches. The error for nothing matches fs.ErrNotExist.
func (s *submission) ls(ctx context.Context, args ...string) (entries []entry, _ error) {
	out, err := capture(s.hadoop.tool(ctx, s.hadoop.command, "fs", append([]string{"-ls"}, args...)...))
	if err != nil && strings.HasSuffix(err.Error(), "No such file or directory") && out == "" {
		return nil, fs.ErrNotExist
	}
	for line := range strings.Lines(out) {
		line = strings.TrimRight(line, "\r\n")
		if m := listed.FindStringSubmatch(line); m != nil {
			size, _ := strconv.ParseInt(m[2], 10, 64)
			modified, _ := time.Parse("2006-01-02 15:04", m[3])
			entries = append(entries, entry{m[4], size, modified, m[1] == "d"})
		} else if len(entries) > 0 && !strings.HasPrefix(line, "Found ") {
			return nil, fmt.Errorf("cannot read this line of `hadoop fs -ls`: %q", line)
		}
	}
	return entries, err
}

func (s *submission) listForeign(ctx context.Context, pattern string) (files []storage.File, _ error) {
	entries, err := s.ls(ctx, "-R", pattern)
	for _, e := range entries {
		name, ok := storage.Below(pattern, e.path)
		if !ok {
			return nil, fmt.Errorf("`hadoop fs -ls` gave %s, which does not seem to belong to it", e.path)
		}
		if !e.isDir && storage.Finds(pattern, e.path) {
			files, s.hadoopOnly[e.path] = append(files, storage.File{Path: e.path, Name: name, Size: e.size, ModTime: e.time}), true
		}
	}
	slices.SortFunc(files, func(a, b storage.File) int {
		return slices.Compare(strings.Split(a.Path, "/"), strings.Split(b.Path, "/"))
	})
	return files, err
}

// fetchForeign copies files to the staging folder. One `hadoop fs -cat` brings
// many, which their sizes tell apart.
func (s *submission) fetchForeign(ctx context.Context, files []*storage.File) error {
	if len(files) > 0 {
		s.Options.Logger.Info("copying files that only Hadoop can open, since the job needs more than their lines", "files", len(files), "first", files[0].Path)
	}
	for batch := range slices.Chunk(files, pathsPerCall) {
		args := []string{"-cat"}
		for _, f := range batch {
			args = append(args, literal(s.rename(f, s.staging).Path))
		}
		cmd := s.hadoop.tool(ctx, s.hadoop.command, "fs", args...)
		r, w := io.Pipe()
		cmd.Stdout = w
		ended := make(chan struct{})
		go func() {
			defer close(ended)
			_, err := capture(cmd)
			w.CloseWithError(err)
		}()
		err := s.cutUp(ctx, r, batch)
		r.CloseWithError(err)
		if <-ended; err != nil {
			return fmt.Errorf("copying %s: %w", batch[0].Original, err)
		}
	}
	return nil
}

func (s *submission) cutUp(ctx context.Context, r io.Reader, files []*storage.File) error {
	changed := errors.New("a file changed while it was being copied")
	for _, f := range files {
		if n, err := storage.WriteFile(ctx, s.FS, f.Path, io.LimitReader(r, f.Size)); err != nil || n != f.Size {
			return cmp.Or(err, changed)
		}
	}
	if n, err := io.CopyN(io.Discard, r, 1); n > 0 {
		return changed
	} else if err != io.EOF {
		return err
	}
	return nil
}

// claimForeign is claimOutput for such storage. The job writes beside the output,
// and the result is moved into place. There is no lock.
func (s *submission) claimForeign(ctx context.Context, final string) error {
	final = strings.TrimRight(final, "/")
	parent, base := storage.Parent(final)
	if s.Options.ReplaceFolders {
		return usage.Errorf("-replace-folders cannot be made all or nothing on %s, which only Hadoop can open: write to hdfs:// and copy, or use -overwrite", final)
	}
	if _, err := s.inspectForeign(ctx, final, base); err != nil {
		return fmt.Errorf("output %s: %w", final, err)
	}
	if err := s.makeStaging(ctx, ""); err != nil {
		return err
	}
	work := storage.Join(parent, "."+base+".sluice-"+strings.ToLower(rand.Text()))
	// It has the output's name, since only a move into a folder refuses one that exists.
	fresh, old, keep := storage.Join(work, "new", base), storage.Join(work, "old", base), false
	s.atEnd(func(ctx context.Context) {
		if !keep {
			_ = s.shell(ctx, "-rm", "-r", "-f", "-skipTrash", literal(work)) // it is hidden, and in nobody's way
		}
	})
	s.out = output{dir: fresh}
	if !s.throughStdout() {
		s.out = output{dir: s.stagedOutput(), direct: true}
	}
	s.out.publish = func(ctx context.Context) error {
		// Things may have changed while the job ran.
		exists, err := s.inspectForeign(ctx, final, base)
		if err == nil && (exists || s.out.direct) {
			err = s.shell(ctx, "-mkdir", "-p", storage.Join(work, "new"), storage.Join(work, "old"))
		}
		if err == nil && s.out.direct {
			err = s.shell(ctx, "-cp", literal(s.out.dir), fresh)
		}
		if err := cmp.Or(context.Cause(ctx), err); err != nil {
			return fmt.Errorf("output %s: %w", final, err)
		}
		ctx = context.WithoutCancel(ctx)
		move := func(from, into string) error { return s.shell(ctx, "-mv", literal(from), literal(into)) }
		if exists {
			if err := move(final, storage.Join(work, "old")); err != nil {
				keep = true
				return fmt.Errorf("output %s: %w (any part of the old result that was moved is in %s)", final, err, old)
			}
		}
		// The marker comes last, because a bucket moves one file at a time.
		if err = move(fresh, parent); err == nil {
			err = s.shell(ctx, "-touchz", storage.Join(final, "_SUCCESS"))
		}
		if err != nil && exists && move(old, parent) != nil {
			keep = true
			err = fmt.Errorf("%w (the old result is in %s)", err, old)
		}
		if err != nil {
			return fmt.Errorf("output %s: %w", final, err)
		}
		return nil
	}
	return nil
}

// inspectForeign refuses an output that may not be written.
func (s *submission) inspectForeign(ctx context.Context, final, base string) (exists bool, _ error) {
	if base == "" || globSyntax.MatchString(final) {
		return false, errors.New(`name a folder below the root, with none of , * ? [ ] { } \ in its path`)
	}
	entries, err := s.ls(ctx, final)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return false, nil
	case err != nil || len(entries) == 0:
		return true, err
	case !slices.ContainsFunc(entries, func(e entry) bool { return strings.HasSuffix(e.path, "/"+base+"/_SUCCESS") }):
		return true, errors.New("it exists and no job wrote it (it has no _SUCCESS), so not even -overwrite replaces it; remove it or name another folder")
	case !s.Options.Overwrite:
		return true, commit.ErrExists
	}
	return true, nil
}

// checkOverlap refuses an output that holds an input, where only Hadoop can open
// one of the two. Package commit sees to the rest.
func (s *submission) checkOverlap(final string) error {
	for _, input := range append(s.paths(), s.manifest.Fed...) {
		if (s.FS.Foreign(final) || s.FS.Foreign(input)) && mayHold(final, input) {
			return fmt.Errorf("output %s: it is, or holds, the input %s; name another folder", final, input)
		}
	}
	return nil
}

// mayHold reports whether a glob could match dir or something in it. Schemes are
// not compared, since webhdfs:// and viewfs:// are other names for hdfs://.
func mayHold(dir, glob string) bool {
	dirRoot, dirPath := storage.CutRoot(dir)
	globRoot, globPath := storage.CutRoot(glob)
	isView := func(root string) bool { return strings.Contains(root, "hdfs:") || strings.HasPrefix(root, "viewfs:") }
	if !strings.EqualFold(dirRoot, globRoot) && (!isView(dirRoot) || !isView(globRoot)) {
		return false
	}
	dirPath = path.Clean("/" + dirPath)
	elements, depth := strings.Split(path.Clean("/"+globPath), "/"), strings.Count(dirPath, "/")+1
	if len(elements) < depth {
		return false
	}
	_, ok := storage.Below(strings.Join(elements[:depth], "/"), dirPath)
	return ok
}
