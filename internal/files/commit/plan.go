package commit

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/internal/spec/record"
)

// step moves one staged folder or file into the output.
type step struct {
	rel     string   // its path below both; "" is the whole output
	replace bool     // whether the output has one already
	spent   []string // staged subfolders that earlier steps have dealt with
	keep    []string // the output's subfolders, which go into the new folder
}

// plan gives the steps of ReplaceFolders, and records their paths for undo.
func (r run) plan(ctx context.Context) ([]step, error) {
	steps, err := r.planFolder(ctx, nil, "")
	if err != nil {
		return nil, err
	}
	rels := make([]string, len(steps))
	for i, s := range steps {
		rels[i] = s.rel
	}
	return steps, r.write(ctx, r.planFile(), strings.Join(rels, "\x00"))
}

// planFolder adds the steps for a folder that both sides have. Subfolders come
// first, so that by its own turn a staged folder holds only files.
func (r run) planFolder(ctx context.Context, steps []step, rel string) ([]step, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if abs, err := r.store.Abs(ctx, r.target(rel)); err != nil {
		return nil, err
	} else if abs != r.target(rel) {
		return nil, fmt.Errorf("%s is a link to %s, and nothing outside the output is replaced", rel, abs)
	}
	staged, err := r.store.List(ctx, r.staged(rel))
	if err != nil {
		return nil, err
	}
	present, err := r.store.List(ctx, r.target(rel))
	if err != nil {
		return nil, err
	}
	slices.SortFunc(staged, func(a, b fs.FileInfo) int { return strings.Compare(a.Name(), b.Name()) })
	own := step{rel: rel, replace: true, keep: folders(present)}
	isDir := make(map[string]bool, len(present))
	for _, info := range present {
		isDir[info.Name()] = info.IsDir()
	}
	var files []step
	hasData := false
	for _, info := range staged {
		name := info.Name()
		wasDir, had := isDir[name]
		child := step{rel: storage.Join(rel, name), replace: had}
		switch {
		case had && wasDir != info.IsDir():
			return nil, fmt.Errorf("%s is a file on one side and a folder on the other, so it cannot be replaced", child.rel)
		case !info.IsDir() && rel == record.BadFolder: // it serves the folders that are kept too
			if child, err = r.addBeside(ctx, child.rel, isDir); err != nil {
				return nil, err
			}
			files = append(files, child)
		case !info.IsDir():
			files, hasData = append(files, child), hasData || rel != "" || !storage.Hidden(name)
		case had:
			own.spent = append(own.spent, name)
			if steps, err = r.planFolder(ctx, steps, child.rel); err != nil {
				return nil, err
			}
		default:
			steps, own.keep = append(steps, child), append(own.keep, name)
		}
	}
	if hasData {
		return append(steps, own), nil
	}
	return append(steps, files...), nil // _SUCCESS and its like, at the top
}

// addBeside gives a staged file a name that the output does not have.
func (r run) addBeside(ctx context.Context, rel string, present map[string]bool) (step, error) {
	free := rel
	for n := 2; ; n++ {
		if _, had := present[path.Base(free)]; !had {
			break
		}
		free = fmt.Sprint(rel, ".", n)
	}
	if free == rel {
		return step{rel: rel}, nil
	}
	return step{rel: free}, r.store.Rename(ctx, r.staged(rel), r.staged(free))
}

func folders(infos []fs.FileInfo) (names []string) {
	for _, info := range infos {
		if info.IsDir() {
			names = append(names, info.Name())
		}
	}
	return names
}
