package worker

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/internal/jobdef"
	"github.com/sluice/sluice/internal/jobdef/output"
	"github.com/sluice/sluice/internal/spec/usage"
	"github.com/sluice/sluice/internal/task"
)

// writesFiles reports whether, under Hadoop, the worker writes the job's output
// itself rather than through stdout.
func (w *worker) writesFiles() bool {
	if w.submitted {
		return w.manifest.Output != ""
	}
	return !w.Job.PlainText() || w.ext != ""
}

func (w *worker) output(ctx context.Context, p *jobdef.Process, body func(task.Sink) error) error {
	if w.env.hadoop() && w.writesFiles() {
		return p.Output(w.dest(ctx), body)
	}
	if w.Job.HasFolders() {
		return w.errFolders()
	}
	stdout := storage.Compress(w.Options.Stdout, output.OuterExt(w.Job.End, w.ext))
	d := output.To(stdout)
	d.Compress = w.manifest.Compress
	if err := p.Output(d, body); err != nil {
		return err
	}
	return stdout.Close()
}

func (w *worker) dest(ctx context.Context) output.Dest {
	return output.Dest{Create: w.creator(ctx), Part: w.number, Compress: w.manifest.Compress, Ext: w.ext, Memory: w.Memory}
}

func (w *worker) errFolders() error {
	return usage.Errorf("job %s writes folders, which a pipe cannot carry: use run, with -output", w.Job.Name)
}

// also runs body with the task's part of each named output.
func (w *worker) also(ctx context.Context, p *jobdef.Process, body func(task.Opener) error) error {
	if len(w.Job.Named) > 0 && !w.env.hadoop() {
		return w.errFolders()
	}
	return p.Also(w.Phase, w.dest(ctx), body)
}

// attemptDir is the folder whose files Hadoop commits with the task.
func (w *worker) attemptDir() (string, error) {
	dir := w.env.get("mapreduce.task.output.dir")
	i := strings.LastIndex(dir, "/_temporary/")
	if i >= 0 {
		i = strings.LastIndex(dir[:i], "/_temporary/")
	}
	switch {
	case i < 0:
		return "", fmt.Errorf("the task must write files, and Hadoop gave it no folder that it will commit (%q): use Hadoop's default committer", dir)
	case w.manifest.Output != "":
		return w.manifest.Output + dir[i:], nil // as it was before any locale got at it
	}
	return dir, w.checkSpelling(dir[:i])
}

// sharedDir names a folder for all of the job's tasks, which Hadoop removes at the end.
func (w *worker) sharedDir(name string) (string, error) {
	dir, err := w.attemptDir()
	output, _, _ := strings.Cut(dir, "/_temporary/")
	return storage.Join(output, "_temporary", "sluice"+name), err
}

// creator makes files that are committed with the task, adding ext to their names.
func (w *worker) creator(ctx context.Context) func(string) (io.WriteCloser, error) {
	return func(name string) (io.WriteCloser, error) {
		dir, err := w.attemptDir()
		if err != nil {
			return nil, err
		}
		file, err := storage.Create(ctx, w.stage, storage.Join(dir, name))
		return struct {
			io.Writer
			io.Closer
		}{countingWriter{file, &w.moved}, file}, err
	}
}
