package commit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/mapreduce"
)

// ErrExists matches the refusal of an output that Overwrite would replace.
var ErrExists = errors.New("it exists already; use -overwrite to replace it")

// state is what lies where the output goes.
type state int

const (
	absent state = iota
	empty
	result
)

// inspect finds the output's state, and refuses one that mode may not replace.
func (p place) inspect(ctx context.Context, mode Mode) (state, error) {
	if err := p.checkLayout(ctx); err != nil {
		return 0, err
	}
	info, err := p.store.Stat(ctx, p.dir)
	if err != nil {
		return absent, unlessMissing(err)
	}
	if !info.IsDir() {
		return 0, errors.New("it exists and is a file, which not even -overwrite replaces; an output is a folder")
	}
	infos, err := p.store.List(ctx, p.dir)
	switch {
	case err != nil:
		return 0, err
	case p.disk != nil && isMountPoint(p.dir):
		return 0, errors.New("it is a mount point, which cannot be replaced in one step; name a folder inside it")
	case len(infos) == 0:
		return empty, p.checkNotCurrent(ctx)
	case !slices.ContainsFunc(infos, func(info fs.FileInfo) bool { return info.Name() == marker }):
		if found := p.partitionAmong(ctx, infos); found != "" {
			return 0, fmt.Errorf("it holds partitions, such as %s, and has no %s, so not even -overwrite replaces it; use -partition, or name another folder", found, marker)
		}
		return 0, fmt.Errorf("it exists and no job wrote it (it has no %s), so not even -overwrite replaces it; remove it or name another folder", marker)
	case mode == Create:
		return 0, ErrExists
	case mode != ReplaceFolders:
		return result, p.checkNotCurrent(ctx)
	}
	return result, nil
}

// partitionAmong names a partition in the output, or in its first table, for a run that has none.
func (p place) partitionAmong(ctx context.Context, infos []fs.FileInfo) string {
	if p.layout.Partition != "" {
		return ""
	}
	if i := slices.IndexFunc(infos, isPartition); i >= 0 {
		return infos[i].Name()
	}
	for _, table := range p.layout.Tables[:min(len(p.layout.Tables), 1)] {
		below, _ := p.list(ctx, storage.Join(p.dir, table)) // the output is refused in any case
		if i := slices.IndexFunc(below, isPartition); i >= 0 {
			return storage.Join(table, below[i].Name())
		}
	}
	return ""
}

// checkNotCurrent keeps the user's shell from being left in a removed folder.
func (p place) checkNotCurrent(ctx context.Context) error {
	if p.disk != nil {
		if cwd, err := p.store.Abs(ctx, "."); err == nil && p.holds(cwd) {
			return errors.New("replacing it would remove the current folder; run from outside it, or name another")
		}
	}
	return nil
}

// checkInputs refuses an output that holds an input, or a link on the way to one.
func (r run) checkInputs(ctx context.Context, all mapreduce.Storage, inputs []string) error {
	info, err := r.store.Stat(ctx, r.dir)
	if err != nil {
		return unlessMissing(err) // it holds nothing
	}
	ours := map[string]bool{}
	seen := map[string]bool{storage.Stdin: true, "": true}
	for _, input := range inputs {
		name := input
		if r.disk != nil && info.IsDir() {
			// A plain file lies where its folder does, and thousands may share one.
			if own, err := os.Lstat(name); err == nil && own.Mode().IsRegular() {
				name, _ = storage.Parent(name)
			}
		}
		for !seen[name] {
			seen[name] = true
			abs, err := all.Abs(ctx, name)
			if err == nil {
				abs, err = r.respell(ctx, all, abs, ours)
			}
			if errors.Is(err, errors.ErrUnsupported) {
				break // on storage that the output is not on
			} else if err != nil {
				return err
			}
			if r.holds(abs) || r.isAlias(abs, info) {
				return fmt.Errorf("it is, or holds, the input %s; name another folder", input)
			}
			parent, base := storage.Parent(name)
			if base == ".." {
				break // the folders before it are left again
			}
			name = parent
		}
	}
	return nil
}

// respell writes a URL with the output's host name if its own is another name of
// that host, which shows in the run's folder being there. ours keeps the answers.
func (r run) respell(ctx context.Context, all mapreduce.Storage, abs string, ours map[string]bool) (string, error) {
	root, path := storage.CutRoot(abs)
	ownRoot, runPath := storage.CutRoot(r.root)
	if root == ownRoot || storage.Scheme(root) != storage.Scheme(ownRoot) || !r.holds(ownRoot+path) {
		return abs, nil
	}
	if _, asked := ours[root]; !asked {
		_, err := all.Stat(ctx, root+runPath)
		if unlessMissing(err) != nil && !errors.Is(err, fs.ErrPermission) {
			return "", err
		}
		ours[root] = err == nil
	}
	if ours[root] {
		return ownRoot + path, nil
	}
	return abs, nil
}

// isAlias reports whether abs is the output by another name that no link
// explains: a bind mount, or another letter case where the disk ignores case.
func (p place) isAlias(abs string, output fs.FileInfo) bool {
	if p.disk == nil {
		return false
	}
	info, err := os.Stat(abs)
	return err == nil && os.SameFile(info, output)
}
