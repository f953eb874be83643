package flow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"sync"
	"time"

	"github.com/sluice/sluice/di"
	"github.com/sluice/sluice/internal/files/commit"
	"github.com/sluice/sluice/internal/files/plan"
	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/internal/jobdef"
	"github.com/sluice/sluice/internal/task"
	"github.com/sluice/sluice/internal/task/guard"
	"github.com/sluice/sluice/internal/wiring/param"
	"github.com/sluice/sluice/mapreduce"
)

// function is a mapper that calls run for its one record, so that a function
// goes through the task loop like any worker.
type function[D any] struct {
	Context context.Context `inject:""`
	Deps    *D              `inject:""`
	run     func(context.Context, *D) error
}

func (f *function[D]) Map(string, mapreduce.Emit[none, none]) error { return f.run(f.Context, f.Deps) }

// trigger is that one record.
type trigger struct{ task.Slice[string] }

func (*trigger) Last() (place, text string) { return "", "" }

func (c *compiled) fitFunction(n *node) {
	own := jobdef.Of(c.flow.own)
	n.job.Name, n.job.Params, n.job.Wire = n.name, own.Params, append(n.job.Wire, own.Wire...)
	for _, f := range n.files {
		n.job.Files = append(n.job.Files, param.SideFile{Name: f.name, Doc: "the output of " + f.from.name, Origin: n.origin})
	}
}

// withOutput gives the job of n, in which a function writes to out.
func (n *node) withOutput(out Output) *jobdef.Job {
	if !n.function {
		return n.job
	}
	j := n.job.Clone()
	j.Wire = append(j.Wire, func(c *di.Container) { di.Bind(c, out) })
	return j
}

// staged is the [Output] of a function or command.
type staged struct {
	ctx   context.Context
	fs    mapreduce.Storage
	dir   string
	mu    sync.Mutex
	files []*closeOnce
}

type closeOnce struct {
	io.Writer
	close func() error
}

func (c *closeOnce) Close() error { return c.close() }

func (s *staged) Create(name string) (io.WriteCloser, error) {
	if !fs.ValidPath(name) {
		return nil, fmt.Errorf("%q is not a path below the step's folder", name)
	}
	if s.ctx.Err() != nil {
		return nil, context.Cause(s.ctx)
	}
	w, err := storage.Create(s.ctx, s.fs, storage.Join(s.dir, name))
	if err != nil {
		return nil, err
	}
	file := &closeOnce{w, sync.OnceValue(w.Close)}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.files = append(s.files, file)
	return file, nil
}

// close finishes the files that were left open, and reports the errors of all.
func (s *staged) close() (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, file := range s.files {
		err = cmp.Or(err, file.Close())
	}
	return err
}

// publish has write fill dir, all or nothing.
func (r *run) publish(ctx context.Context, dir string, write func(Output) error) error {
	out, err := commit.Target{Dir: dir, Partition: r.test.Partition}.Begin(ctx, r.fs, commit.Overwrite, nil)
	if err != nil {
		return err
	}
	defer out.Abort()
	s := &staged{ctx: ctx, fs: out.Storage(), dir: out.Dir()}
	if err := r.fs.MkdirAll(ctx, s.dir); err != nil {
		return err
	}
	if err := cmp.Or(write(s), s.close()); err != nil {
		return err
	}
	return out.Commit(ctx)
}

// errStuck ends a step for good: another attempt would overlap this one.
var errStuck = errors.New("the function ignores its context and is still running")

// grace is how long a function or command has to end once it is told to.
const grace = 5 * time.Second

func (r *run) callFunction(ctx context.Context, n *node, opts mapreduce.Options) (result mapreduce.Result, err error) {
	err = r.publish(ctx, opts.Output, func(out Output) error {
		p, err := plan.Check(n.withOutput(out), opts, jobdef.Config{})
		if err != nil {
			return err
		}
		if err := p.ListSideFiles(ctx); err != nil {
			return err
		}
		process, err := p.Start(ctx)
		if err != nil {
			return err
		}
		defer func() { result.Counters = map[string]map[string]int64{n.name: process.Counters()[n.name]} }()
		done := make(chan error, 1)
		go guard.Run(func() error {
			in := &trigger{task.Slice[string]{Records: []string{""}}}
			return cmp.Or(process.Map(task.MapTask{Path: "the function", In: in, Out: task.SinkFunc[none, none](nil)}), process.Close())
		}, func(err error) { done <- err })
		select {
		case err := <-done:
			return cmp.Or(context.Cause(ctx), err)
		case <-ctx.Done():
		}
		select {
		case <-done: // being stopped is the cause
			return context.Cause(ctx)
		case <-time.After(grace):
			return errors.Join(context.Cause(ctx), errStuck)
		}
	})
	return result, err
}
