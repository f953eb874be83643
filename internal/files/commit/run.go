package commit

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/sluice/sluice/internal/files/storage"
)

// run is the folder in which one run works. Each has its own, because the
// Hadoop job of a dead run may still be writing.
type run struct {
	place
	id, root string
	resumed  bool // whether its commit has been cut short before
}

const (
	stagedName   = "_new"
	replacedName = "replaced"
)

func newID() string { return fmt.Sprintf("%016x", rand.Uint64()) }

func (p place) run(id string) run {
	if p.mover != nil { // with no lock, nobody could remove a folder that runs share
		return run{place: p, id: id, root: p.moverRoot(id)}
	}
	return run{place: p, id: id, root: storage.Join(p.beside(workSuffix), id)}
}

func (p place) moverRoot(id string) string { return p.beside(workSuffix + "-" + id) }

func (r run) staged(rel string) string { return storage.Join(r.root, stagedName, r.table, rel) }
func (r run) target(rel string) string { return storage.Join(r.dir, rel) }
func (r run) replaced() string         { return storage.Join(r.root, replacedName) }

// sweep finishes the commit that an earlier run began, and removes the folders
// of all earlier runs.
func (o *Output) sweep(ctx context.Context) error {
	p := o.place
	work := p.beside(workSuffix)
	infos, err := p.list(ctx, work)
	if err != nil {
		return err
	}
	left := map[string]run{}
	for _, info := range infos {
		id, _, _ := strings.Cut(info.Name(), ".")
		r := run{place: p, id: id, root: storage.Join(work, info.Name())}
		if p.uploader != nil { // a run that has lost its lease is stopped by discarding its uploads
			left[id] = r
			continue
		}
		if err := r.checkNoUndoLog(ctx); err != nil {
			return err
		}
		// The run may be alive, having lost its lease. Moving its folder stops it.
		moved := run{place: p, id: id, root: storage.Join(work, id+"."+newID())}
		if err := unlessMissing(p.Rename(ctx, r.root, moved.root)); err != nil {
			return err
		}
		// A Hadoop job that still runs makes the folder again, with nothing to commit.
		if whole, err := p.exists(ctx, moved.replaced()); err != nil {
			return err
		} else if whole {
			left[r.id] = moved
		} else {
			left[moved.root] = moved
		}
	}
	if err := p.resume(ctx, left); err != nil {
		return err
	}
	if len(left) > 0 {
		if err := o.discardUploads(ctx); err != nil {
			return err
		}
	}
	for _, r := range left {
		_ = p.store.RemoveAll(ctx, r.root) // it is in nobody's way
	}
	return nil
}

// checkNoUndoLog keeps what the first release set aside when it was killed, which
// may be the only copy.
func (r run) checkNoUndoLog(ctx context.Context) error {
	old := storage.Join(r.root, "old")
	aside, err := r.list(ctx, old)
	if len(aside) > 0 && strings.HasPrefix(r.id, "run-") {
		return fmt.Errorf("an earlier release of Sluice was killed with part of the output in %s: run that release once more, or move back what is missing and remove %s", old, r.root)
	}
	return err
}
