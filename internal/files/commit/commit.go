// Package commit publishes a job's output folder all or nothing.
//
// A run on the output "out" keeps its lock and its work beside it:
//
//	.out.sluice-lock     on a disk or in a bucket, or .out.sluice-lease elsewhere
//	.out.sluice/run-ID/  _new (the result), scratch, replaced (what was set aside)
//	.out.sluice-journal  while a commit of several steps is under way
//
// The result is synced before anything is replaced. If one rename can publish it,
// that is the commit. Otherwise the commit is the rename that puts the journal in
// place: from then on the steps only go forward, Sluice reads nothing of the
// output, and if the run dies the next [Begin] takes the steps that are left.
//
// In a bucket, which cannot rename, each file is uploaded to its final name and left
// unfinished, and _new holds its ticket. The journal's steps finish the uploads.
//
// All of this belongs to one folder, so runs on sibling folders may overlap. A
// [Target] may have several folders: each is locked, and the first has the rest.
package commit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"sync"

	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/mapreduce"
)

// marker is the file by which a folder is known as the whole result of a job.
const marker = "_SUCCESS"

const earlierRun = "finishing what an earlier run left: %w"

// Mode says what becomes of an output that exists.
type Mode int

const (
	// Create refuses it, unless it is an empty folder.
	Create Mode = iota
	// Overwrite replaces it.
	Overwrite
	// ReplaceFolders replaces the files of each folder in which files were staged,
	// and keeps all other folders.
	ReplaceFolders
	// Rerun is Overwrite, unless the result lacks a folder that has data now.
	Rerun
)

// Output is an output folder in the making. It ends with Commit or Abort.
type Output struct {
	run
	name    string // as the user wrote it
	mode    Mode
	folders []run           // that it replaces
	locks   []*lock         // of those
	base    context.Context // for cleaning up: never cancelled
	mu      sync.Mutex
	ended   bool
	stage   *Stage // set once the folders are known to be the run's to replace
	// unfinished says that a journal may still need the run's folder.
	unfinished bool
	removed    []string // the folders that the result lacks
}

// Begin locks dir, finishes or clears what a dead run left, and checks that dir may be
// written. inputs are the paths of the files and folders that the job reads;
// globs are not expanded.
func Begin(ctx context.Context, store mapreduce.Storage, dir string, mode Mode, inputs []string) (*Output, error) {
	return Target{Dir: dir}.Begin(ctx, store, mode, inputs)
}

// Begin is [Begin] for all the folders of t.
func (t Target) Begin(ctx context.Context, store mapreduce.Storage, mode Mode, inputs []string) (*Output, error) {
	p, err := locate(ctx, store, t.Folders()[0])
	if err != nil {
		return nil, err
	}
	if p.layout = t; mode == Overwrite && t.Partition == "" && ctx.Value(rerunKey{t.Dir}) != nil {
		mode = Rerun
	}
	o := &Output{run: p.run("run-" + newID()), name: t.Folders()[0], mode: mode, base: context.WithoutCancel(ctx)}
	if err = o.lockAll(ctx); err != nil {
		o.unlock(o.base)
	} else if err = o.begin(ctx, store, inputs); err != nil {
		o.Abort()
	} else {
		o.stage = o.Uploads().Stage(ctx, o.store, o.Dir())
		return o, nil
	}
	return nil, fmt.Errorf("output %s: %w", o.name, err)
}

func (o *Output) begin(ctx context.Context, all mapreduce.Storage, inputs []string) error {
	if o.mover != nil {
		return o.beginMove(ctx)
	}
	if o.uploader != nil {
		return o.beginUploads(ctx, all, inputs)
	}
	if err := o.sweep(ctx); err != nil {
		return fmt.Errorf(earlierRun, err)
	}
	if err := o.store.MkdirAll(ctx, o.replaced()); err != nil {
		return err
	}
	if err := each(o.folders, func(t run) error { return t.checkInputs(ctx, all, inputs) }); err != nil {
		return err
	}
	err := o.inspectAll(ctx, o.folders, func() error {
		// The result is as private while it is written, and its files inherit the same.
		_, err := o.inherit(ctx, o.dir, o.root)
		return err
	})
	if err != nil {
		return err
	}
	return o.store.MkdirAll(ctx, o.Scratch())
}

// Dir is the hidden folder in which to write the result. It does not exist at
// first. Its parent does, as does Scratch, but only on storage that can rename.
func (o *Output) Dir() string { return o.staged("") }

// Storage is where to create the files of Dir. In a bucket that spares them a copy.
func (o *Output) Storage() mapreduce.Storage { return o.stage }

// Scratch is a folder on the same storage that is removed at the end.
func (o *Output) Scratch() string { return storage.Join(o.root, "scratch") }

// Commit adds _SUCCESS if it is missing and publishes the result. It heeds ctx
// only until it starts to move folders. If it fails, it aborts, or else
// leaves a journal.
func (o *Output) Commit(ctx context.Context) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.ended {
		return fmt.Errorf("output %s: already committed or aborted", o.name)
	}
	defer o.end()
	if err := o.commit(ctx); err != nil {
		return fmt.Errorf("output %s: %w", o.name, err)
	}
	if len(o.removed) > 0 {
		o.layout.Removed(o.removed)
	}
	return nil
}

func (o *Output) commit(ctx context.Context) error {
	if err := o.stage.Close(); err != nil {
		return err
	}
	var found state
	steps, err := o.planAll(ctx, func(t run, is state) (_ []step, err error) {
		if t.filler != nil {
			return t.filler.plan(ctx, t, is == result && o.mode == ReplaceFolders)
		}
		if err := t.write(ctx, t.staged(marker), ""); err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
		if found = is; found != absent {
			return t.plan(ctx, found == result && o.mode == ReplaceFolders)
		}
		if t.dir != o.dir && t.layout.Partition != "" { // it was written under another table's protection
			_, err = t.inherit(ctx, t.parent(), t.staged(""))
		}
		return []step{{put, ""}}, err
	})
	if err != nil {
		return err
	}
	if err := o.syncResult(ctx); err != nil {
		return err
	}
	// Nothing below makes o.replaced() again, so once another run has moved it away
	// every step fails.
	if err := o.overlap(ctx, len(o.locks), func(ctx context.Context, i int) error { return o.locks[i].check(ctx) }); err != nil {
		return err
	}
	if err := cmp.Or(o.checkIntact(ctx), ctx.Err()); err != nil {
		return err
	}
	return o.publish(o.base, found, steps)
}

// checkIntact refuses a run whose folder has been removed since it began.
func (o *Output) checkIntact(ctx context.Context) error {
	if o.mover != nil {
		return nil // it is Hadoop that makes the folder
	}
	ok, err := o.exists(ctx, o.replaced())
	if !ok && err == nil {
		return fmt.Errorf("%s was removed while the job ran, with part of the result", o.root)
	}
	return err
}

// syncResult makes the result durable, with the folders on the way to it.
func (o *Output) syncResult(ctx context.Context) error {
	if _, needed := o.store.(mapreduce.Syncer); !needed {
		return nil
	}
	names := []string{o.Dir(), o.root, o.beside(workSuffix), o.parent()}
	for _, l := range o.locks {
		for _, made := range l.made {
			above, _ := storage.Parent(made)
			names = append(names, above)
		}
	}
	err := o.walk(ctx, o.Dir(), func(rel string, entries []fs.FileInfo) []fs.FileInfo {
		for _, entry := range entries {
			names = append(names, storage.Join(o.Dir(), rel, entry.Name()))
		}
		return entries
	})
	if err != nil {
		return err
	}
	return o.sync(ctx, names...)
}

// publish takes the steps: by one rename where it can, and else by a journal.
func (o *Output) publish(ctx context.Context, found state, steps []step) error {
	err := errors.ErrUnsupported
	isNew := found == absent && replacesAll(steps)
	if isNew {
		err = o.Rename(ctx, o.Dir(), o.dir)
	} else if replacesAll(steps) && o.disk != nil {
		err = o.disk.Exchange(ctx, o.Dir(), o.dir)
	}
	if err == nil {
		return o.sync(ctx, o.parent(), o.root)
	} else if isNew || !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	if err = o.writeJournal(ctx, steps); err == nil {
		if err = o.finish(ctx, steps); err == nil {
			return nil
		}
	}
	return o.retry(ctx, err, func() error { return o.finishAgain(ctx, steps) })
}

// retry follows err with one more attempt to finish, if the run has a journal. A
// call that failed may have taken effect, so only the storage can say.
func (o *Output) retry(ctx context.Context, err error, finish func() error) error {
	j, again := o.readJournal(ctx)
	if again == nil && j.run != o.id {
		return err
	}
	if again == nil && !errors.Is(err, errLost) && finish() == nil {
		return nil
	}
	o.unfinished = true
	return fmt.Errorf("%w; the next run on this output finishes the commit", err)
}

// Abort removes all that the run made, even if its context is done. After
// Commit it does nothing.
func (o *Output) Abort() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.ended {
		o.end()
	}
}

// end cleans up and unlocks. What it cannot remove is left to the next Begin.
func (o *Output) end() {
	o.ended = true
	ctx, cancel := context.WithTimeout(o.base, cleanupTime)
	defer cancel()
	if o.stage != nil {
		o.stage.cancel()
		_ = o.stage.Close() // the run has ended for another cause, or has seen this one
	}
	switch {
	case o.unfinished:
	case o.uploader != nil:
		o.endUploads(ctx)
	case o.store.RemoveAll(ctx, o.root) == nil && o.mover == nil && o.locks[0].check(ctx) == nil:
		_ = o.removeEmpty(ctx, o.beside(workSuffix))
	}
	o.unlock(ctx)
}
