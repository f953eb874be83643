package local

import (
	"cmp"
	"context"
	"io"
	"os"

	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/internal/jobdef/output"
	"github.com/sluice/sluice/internal/shuffle/bins"
	"github.com/sluice/sluice/internal/shuffle/mem"
	"github.com/sluice/sluice/internal/task"
	"github.com/sluice/sluice/internal/task/guard"
)

// creator makes files in the output, compressed as their names say.
func (r *run) creator(ctx context.Context) func(string) (io.WriteCloser, error) {
	return func(name string) (io.WriteCloser, error) {
		// A task that was left behind must not bring the staging folder back.
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		return storage.Create(ctx, r.stage, storage.Join(r.dir, name))
	}
}

// reopener appends to files of the output, where they are plain files on disk.
func (r *run) reopener() func(string) (io.WriteCloser, error) {
	if r.Ext != "" || storage.IsURL(r.dir) {
		return nil
	}
	return func(name string) (io.WriteCloser, error) {
		return os.OpenFile(storage.Join(r.dir, name), os.O_WRONLY|os.O_APPEND, 0)
	}
}

func (r *run) dest(ctx context.Context, part int, memory int64) output.Dest {
	return output.Dest{Create: r.creator(ctx), Reopen: r.reopener(), Part: part, Compress: r.Options.Compress, Ext: r.Ext, Memory: memory, TempDir: r.TempDir}
}

// also runs the nth task of a phase with its part of each named output.
func (r *run) also(ctx context.Context, phase string, n int, body func(task.Opener) error) error {
	if err := guard.Protect(func() error { return mem.Reserve(ctx, mem.NamedOutputs, r.Job.NamedMemory()) }); err != nil {
		return err
	}
	return r.process.Load().Also(phase, r.dest(ctx, n, r.forNamed), body)
}

// writeParts runs the tasks of the last phase, at most limit at once, each with a
// sink for its part. They share memory for the records that they hold back.
func (r *run) writeParts(ctx context.Context, count, limit int, memory int64, body func(ctx context.Context, n int, out task.Sink) error) error {
	memory /= int64(max(min(limit, count), 1))
	write := func(ctx context.Context, d output.Dest, body func(task.Sink) error) error {
		if err := guard.Protect(func() error { return mem.Reserve(ctx, mem.OutputFormat, r.Job.End.WriterMemory()) }); err != nil {
			return err
		}
		return r.process.Load().Output(d, body)
	}
	part := func(ctx context.Context, n int, d output.Dest) error {
		return write(ctx, d, func(out task.Sink) error { return body(ctx, n, out) })
	}
	if r.dir != "" {
		return r.parallel(ctx, count, limit, func(ctx context.Context, n int) error {
			return part(ctx, n, r.dest(ctx, n, memory))
		})
	}
	stdout := storage.Compress(r.Options.Stdout, output.OuterExt(r.Job.End, r.Ext))
	var err error
	if r.Job.End.HasFormat() {
		// One file, so one writer: a header must not come twice.
		err = r.parallel(ctx, 1, 1, func(ctx context.Context, _ int) error {
			d := output.To(stdout)
			d.Compress = r.Options.Compress
			return write(ctx, d, func(out task.Sink) (err error) {
				for n := 0; n < count && err == nil; n++ {
					err = body(ctx, n, out)
				}
				return err
			})
		})
	} else {
		turns := make([]chan struct{}, count+1)
		for i := range turns {
			turns[i] = make(chan struct{})
		}
		close(turns[0])
		err = r.parallel(ctx, count, limit, func(ctx context.Context, n int) error {
			w := &inTurn{w: stdout, turn: turns[n], held: bins.New(memory, r.TempDir)}
			err := part(ctx, n, output.To(w))
			if err == nil {
				if err = w.wait(ctx); err == nil {
					close(turns[n+1])
				}
			}
			return cmp.Or(err, w.held.Close())
		})
	}
	if err != nil {
		return err // with no trailer, a compressed stream shows that it is cut short
	}
	return stdout.Close()
}

// inTurn holds a part back until those before it have been written.
type inTurn struct {
	w    io.Writer
	turn <-chan struct{}
	held *bins.Bins
}

func (t *inTurn) Write(p []byte) (int, error) {
	select {
	case <-t.turn:
		if err := t.release(); err != nil {
			return 0, err
		}
		return t.w.Write(p)
	default:
		return len(p), t.held.Add(0, p)
	}
}

func (t *inTurn) wait(ctx context.Context) error {
	select {
	case <-t.turn:
		return t.release()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (t *inTurn) release() error {
	return t.held.Drain(0, func(chunk []byte) error {
		_, err := t.w.Write(chunk)
		return err
	})
}
