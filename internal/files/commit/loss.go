package commit

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/files/storage"
)

// checkNotShrunk applies [Target.NoShrink].
func (r run) checkNotShrunk(ctx context.Context) error {
	if r.layout.NoShrink == nil {
		return nil
	}
	refusal := r.layout.NoShrink()
	if refusal == nil {
		return nil
	}
	var staged int64
	old, err := r.dataSize(ctx, r.dir)
	if err == nil && r.uploader == nil { // whose tickets say nothing of size
		staged, err = r.dataSize(ctx, r.staged(""))
	}
	if err != nil || staged >= old {
		return err
	}
	return refusal
}

// dataSize adds up the files below root that a job would read.
func (p place) dataSize(ctx context.Context, root string) (size int64, _ error) {
	err := p.walk(ctx, root, func(_ string, entries []fs.FileInfo) []fs.FileInfo {
		entries = slices.DeleteFunc(entries, isHidden)
		for _, e := range entries {
			if !e.IsDir() {
				size += e.Size()
			}
		}
		return entries
	})
	return size, err
}

func isHidden(e fs.FileInfo) bool { return storage.Hidden(e.Name()) }

// noteRemoved finds the outermost folders of t that the result lacks. On a Mover,
// where each listing is dear, it looks only at the top.
func (o *Output) noteRemoved(ctx context.Context, t run) (failed error) {
	if t.layout.Removed == nil {
		return nil
	}
	err := t.walk(ctx, t.dir, func(rel string, old []fs.FileInfo) (kept []fs.FileInfo) {
		if old = slices.DeleteFunc(old, func(e fs.FileInfo) bool { return !e.IsDir() || isHidden(e) }); len(old) == 0 {
			return nil
		}
		staged, err := t.entries(ctx, t.staged(rel))
		failed = cmp.Or(failed, err)
		for _, e := range old {
			if now := staged[e.Name()]; now == nil || !now.IsDir() {
				o.removed = append(o.removed, strings.TrimPrefix(storage.Join(t.table, rel, e.Name()), "/"))
			} else if t.mover == nil {
				kept = append(kept, e)
			}
		}
		return kept
	})
	return cmp.Or(err, failed)
}

// Some lists the first few of names, in order.
func Some(names []string) string {
	const shown = 10
	names = slices.Sorted(slices.Values(names))
	if n := len(names); n > shown {
		names = append(names[:shown], fmt.Sprintf("and %d more", n-shown))
	}
	return strings.Join(names, ", ")
}
