// Package commit publishes a job's output folder all or nothing.
//
// A run on the output "out" keeps its lock and its work beside it:
//
//	.out.sluice-lock     on a disk, or .out.sluice-lease elsewhere
//	.out.sluice/run-ID/  _new (the result), scratch, old (what was set aside), plan
//
// Whatever a dead run left there is put right by the next [Begin].
//
// Nothing is synced to the disk. An output survives the death of its process at
// any point, but a power cut soon after Commit can cut its files short.
package commit

import (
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

// Mode says what becomes of an output that exists.
type Mode int

const (
	// Create refuses it, unless it is an empty folder.
	Create Mode = iota
	// Overwrite replaces it.
	Overwrite
	// ReplaceFolders replaces the files of each folder in which files were staged,
	// one folder at a time, and keeps all other folders.
	ReplaceFolders
	// Rerun is Overwrite, unless the result lacks a folder that has data now.
	Rerun
)

// Output is an output folder in the making. It ends with Commit or Abort.
type Output struct {
	run
	name  string // as the user wrote it
	mode  Mode
	lock  *lock
	base  context.Context // for cleaning up: never cancelled
	mu    sync.Mutex
	ended bool
}

// Begin locks dir, clears what a dead run left, and checks that dir may be
// written. inputs are the paths of the files and folders that the job reads;
// globs are not expanded.
func Begin(ctx context.Context, store mapreduce.Storage, dir string, mode Mode, inputs []string) (*Output, error) {
	p, err := locate(ctx, store, dir)
	if err != nil {
		return nil, err
	}
	if mode == Overwrite && ctx.Value(rerunKey{dir}) != nil {
		mode = Rerun
	}
	o := &Output{run: p.newRun(running), name: dir, mode: mode, base: context.WithoutCancel(ctx)}
	if o.lock, err = p.acquire(ctx); err != nil {
		return nil, fmt.Errorf("output %s: %w", dir, err)
	}
	if err := o.begin(ctx, store, inputs); err != nil {
		o.Abort()
		return nil, fmt.Errorf("output %s: %w", dir, err)
	}
	return o, nil
}

func (o *Output) begin(ctx context.Context, all mapreduce.Storage, inputs []string) error {
	if err := o.sweep(ctx); err != nil {
		return fmt.Errorf("clearing what an earlier run left: %w", err)
	}
	if err := o.store.MkdirAll(ctx, o.old()); err != nil {
		return err
	}
	if err := o.checkInputs(ctx, all, inputs); err != nil {
		return err
	}
	if _, err := o.inspect(ctx, o.mode); err != nil {
		return err
	}
	o.inherit(o.dir, o.root)
	return o.store.MkdirAll(ctx, o.Scratch())
}

// Dir is the hidden folder in which to write the result. It does not exist at
// first, but its parent does.
func (o *Output) Dir() string { return o.staged("") }

// Scratch is a folder on the same storage that is removed at the end.
func (o *Output) Scratch() string { return storage.Join(o.root, "scratch") }

// Commit adds _SUCCESS if it is missing and publishes the result. It heeds ctx
// only until it starts to move folders. If it fails, it aborts.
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
	return nil
}

func (o *Output) commit(ctx context.Context) error {
	if err := o.write(ctx, o.staged(marker), ""); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	// Things may have changed while the job ran.
	found, err := o.inspect(ctx, o.mode)
	if err != nil {
		return err
	}
	if o.mode == Rerun {
		if err := o.checkNothingDropped(ctx); err != nil {
			return err
		}
	}
	steps := []step{{replace: found == result}}
	if found == result && o.mode == ReplaceFolders {
		if steps, err = o.plan(ctx); err != nil {
			return err
		}
	}
	// Nothing below makes o.root again, so once another run has moved it away
	// every step fails.
	if err := o.lock.check(ctx); err != nil {
		return err
	}
	if ok, err := o.exists(ctx, o.old()); err != nil {
		return err
	} else if !ok {
		return fmt.Errorf("%s was removed while the job ran, with part of the result", o.root)
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	if found == empty {
		o.inherit(o.dir, o.Dir())
		if err := o.removeEmpty(o.base, o.dir); err != nil {
			return err
		}
	}
	for i, s := range steps {
		if err := o.publish(o.base, i, s); err != nil {
			return err
		}
	}
	return nil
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
	if o.discard(ctx) == nil && o.lock.check(ctx) == nil {
		_ = o.removeEmpty(ctx, o.beside(workSuffix))
	}
	o.lock.release(ctx)
}
