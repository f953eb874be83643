package hadoop

import (
	"cmp"
	"context"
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

	"github.com/sluice/sluice/internal/files/storage"
)

// This file reaches, through `hadoop fs`, the storage that only Hadoop can open.
// Each call costs a JVM, so there are few.

// pathsPerCall keeps a command line well within the system's limit.
const pathsPerCall = 500

// shell runs `hadoop fs`. Its errors match those of package fs where they apply.
func (s *submission) shell(ctx context.Context, stdin io.Reader, args ...string) (string, error) {
	cmd := s.hadoop.tool(ctx, s.hadoop.command, "fs", args...)
	cmd.Stdin = stdin
	out, err := capture(cmd)
	switch {
	case err != nil && strings.HasSuffix(err.Error(), "No such file or directory"):
		err = fmt.Errorf("%w (%w)", fs.ErrNotExist, err)
	case err != nil && strings.HasSuffix(err.Error(), "File exists"):
		err = fmt.Errorf("%w (%w)", fs.ErrExist, err)
	}
	return out, err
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
	out, err := s.shell(ctx, nil, append([]string{"-ls"}, args...)...)
	if errors.Is(err, fs.ErrNotExist) && out == "" {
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

func (s *submission) listForeign(ctx context.Context, pattern string, only *storage.Selection) (files []storage.File, _ error) {
	entries, err := s.ls(ctx, "-R", pattern)
	entries = slices.DeleteFunc(entries, func(e entry) bool { return only.Skips(e.concerns()) })
	if len(entries) == 0 && err == nil && !globSyntax.MatchString(pattern) {
		only.Skips(pattern) // it may be an empty partition
	}
	if err := s.checkCommitted(ctx, pattern, entries); err != nil {
		return nil, err
	}
	matched := len(entries) == 0
	for _, e := range entries {
		name, ok := storage.Below(pattern, e.path)
		if !ok {
			return nil, fmt.Errorf("`hadoop fs -ls` gave %s, which does not seem to belong to it", e.path)
		}
		found := storage.Finds(pattern, e.path)
		if found && !e.isDir {
			files, s.hadoopOnly[e.path] = append(files, storage.File{Path: e.path, Name: name, Size: e.size, ModTime: e.time}), true
		}
		matched = matched || found || liesInMatch(pattern, strings.TrimSuffix(e.path, name))
		s.sawHidden = s.sawHidden || !found && !slices.ContainsFunc(strings.Split(name, "/"), storage.Hidden)
	}
	if !matched && err == nil {
		err = fmt.Errorf("it matches only %s, and names that start with _ or a dot are skipped", entries[0].path)
	}
	slices.SortFunc(files, func(a, b storage.File) int {
		return slices.Compare(strings.Split(a.Path, "/"), strings.Split(b.Path, "/"))
	})
	return files, cmp.Or(only.EndInput(files), err)
}

// liesInMatch reports whether dir is a folder that pattern matches, and whose files are read.
func liesInMatch(pattern, dir string) bool {
	_, matches := storage.Below(pattern, dir)
	return matches && storage.Finds(pattern, storage.Join(dir, "file"))
}

// concerns gives the folder that e is, lies in, or is the journal of.
func (e entry) concerns() string {
	parent, base := storage.Parent(e.path)
	if e.isDir && !storage.Hidden(base) {
		return e.path
	}
	for _, suffix := range []string{storage.JournalSuffix, storage.StaleSuffix} {
		if folder, ok := strings.CutSuffix(base, suffix); ok && strings.HasPrefix(folder, ".") {
			return storage.Join(parent, folder[1:])
		}
	}
	return parent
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

// checkCommitted refuses a pattern that leads into a folder with a journal, or
// whose entries have one among them.
func (s *submission) checkCommitted(ctx context.Context, pattern string, entries []entry) error {
	args := []string{"-d"}
	for dir := pattern; ; {
		parent, base := storage.Parent(dir)
		if base == "" || parent == dir {
			break
		}
		args, dir = append(args, storage.Beside(dir, storage.JournalSuffix), storage.Beside(dir, storage.StaleSuffix)), parent
	}
	above, _ := s.ls(ctx, args...) // it fails for each that is missing
	for _, e := range append(above, entries...) {
		if parent, base := storage.Parent(e.path); storage.Hidden(base) && e.concerns() != parent {
			return fmt.Errorf("%s: %w", e.concerns(), storage.ErrUnfinished)
		}
	}
	return nil
}

// checkOverlap refuses an output that holds an input, where only Hadoop can open
// one of the two. Package commit sees to the rest.
func (s *submission) checkOverlap(final string) error {
	for _, input := range append(s.paths(), s.manifest.HadoopInputs...) {
		for _, dir := range s.Target(final).Folders() {
			if (s.FS.Foreign(dir) || s.FS.Foreign(input)) && mayHold(dir, input) {
				return fmt.Errorf("output %s: it is, or holds, the input %s; name another folder", dir, input)
			}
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
