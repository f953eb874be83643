package commit

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/internal/spec/record"
)

// plan gives the steps that publish the result over an output that exists, but for
// the marker's. With merge, the folders in which no file was staged are kept.
func (r run) plan(ctx context.Context, merge bool) ([]step, error) {
	if merge {
		if err := r.mergeBad(ctx); err != nil {
			return nil, err
		}
	}
	steps, _, err := r.planFolder(ctx, "", merge)
	return steps, err
}

// planFolder gives the steps for a folder that both sides have. It is replaced
// whole unless something in it is kept, or has a protection that cannot be copied.
func (r run) planFolder(ctx context.Context, rel string, merge bool) (steps []step, whole bool, _ error) {
	abs, err := r.store.Abs(ctx, r.target(rel))
	switch {
	case err != nil || ctx.Err() != nil:
		return nil, false, cmp.Or(err, ctx.Err())
	case abs != r.target(rel) && merge:
		return nil, false, fmt.Errorf("%s is a link to %s, and nothing outside the output is replaced", rel, abs)
	case abs != r.target(rel):
		return []step{{put, rel}}, true, nil
	}
	staged, err1 := r.entries(ctx, r.staged(rel))
	present, err2 := r.entries(ctx, r.target(rel))
	whole, err = r.inherit(ctx, r.target(rel), r.staged(rel))
	if err := cmp.Or(err1, err2, err); err != nil {
		return nil, false, err
	}
	if rel == "" {
		delete(staged, marker)
		delete(present, marker)
		whole = whole && !merge // it may be the current folder
	}
	hasData := false
	for _, name := range slices.Sorted(maps.Keys(staged)) {
		child, isDir := storage.Join(rel, name), staged[name].IsDir()
		switch old, had := present[name]; {
		case had && isDir && old.IsDir():
			below, all, err := r.planFolder(ctx, child, merge)
			if err != nil {
				return nil, false, err
			}
			steps, whole = append(steps, below...), whole && all
		case had && merge && isDir != old.IsDir():
			return nil, false, fmt.Errorf("%s is a file on one side and a folder on the other, so it cannot be replaced", child)
		default:
			steps = append(steps, step{put, child})
		}
		hasData = hasData || !isDir && rel != record.BadFolder && (rel != "" || !storage.Hidden(name))
		delete(present, name)
	}
	for _, name := range slices.Sorted(maps.Keys(present)) {
		if merge && (present[name].IsDir() || !hasData) {
			whole = false
		} else {
			steps = append(steps, step{remove, storage.Join(rel, name)})
		}
	}
	if whole {
		steps = []step{{put, rel}}
	}
	return steps, whole, nil
}

// entries describes what a folder holds, by name.
func (p place) entries(ctx context.Context, dir string) (map[string]fs.FileInfo, error) {
	infos, err := p.list(ctx, dir)
	if err != nil {
		return nil, err
	}
	return byName(dir, infos)
}

func byName(dir string, infos []fs.FileInfo) (map[string]fs.FileInfo, error) {
	all := make(map[string]fs.FileInfo, len(infos))
	for _, info := range infos {
		if all[info.Name()] != nil { // as it can be in a bucket
			return nil, fmt.Errorf("%s is both a file and a folder: remove one", storage.Join(dir, info.Name()))
		}
		all[info.Name()] = info
	}
	return all, nil
}
