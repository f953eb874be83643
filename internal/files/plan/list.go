package plan

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/internal/jobdef"
	"github.com/sluice/sluice/internal/jobdef/output"
	"github.com/sluice/sluice/internal/spec/usage"
	"github.com/sluice/sluice/internal/wiring/param"
	"github.com/sluice/sluice/mapreduce"
)

// List finds the files of the inputs and the side files. Side files are read
// under ctx.
func (p *Plan) List(ctx context.Context) error { return p.ListWith(ctx, p.Find) }

// ListWith is List for an engine that finds some files in a way of its own.
func (p *Plan) ListWith(ctx context.Context, find Finder) (err error) {
	p.Inputs = make([][]storage.File, len(p.Job.Sources))
	only := storage.Select(param.Partition(p.Options.Partition))
	for i := range p.Inputs {
		if p.Inputs[i], err = find(ctx, p.Patterns(i), only); err != nil {
			return err
		}
	}
	if err := only.Check(); err != nil && p.Job.ID == p.Job.Name { // a flow checks all of its steps together
		return err
	}
	if err := cmp.Or(p.checkSample(ctx), p.checkMended(ctx)); err != nil {
		return err
	}
	p.hintPartition()
	p.LimitBad(p.MostBad())
	return p.listSideFiles(ctx, find)
}

// Finder gives the files that patterns name.
type Finder func(ctx context.Context, patterns []string, only *storage.Selection) ([]storage.File, error)

// Find lists files for the run to read, and pins them. It refuses patterns that
// would find the run's own output.
func (p *Plan) Find(ctx context.Context, patterns []string, only *storage.Selection) ([]storage.File, error) {
	files, err := storage.ListApart(ctx, p.FS, patterns, FirstPart(ctx, p.FS, p.firstFolder(), p.Ext), only)
	if err == nil {
		err = p.checkStdout(files)
	}
	if err != nil {
		return nil, err
	}
	if err := storage.Pin(ctx, p.FS, files); err != nil || p.Options.Sample > 0 || p.Job.Trial > 0 {
		return files, err
	}
	watched, err := storage.Watch(ctx, p.FS, files)
	p.watched = append(p.watched, watched...)
	return files, err
}

func (p *Plan) firstFolder() string {
	if p.Options.Output == "" {
		return ""
	}
	return p.Target(p.Options.Output).Folders()[0]
}

// FirstPart gives the absolute path of the first part file in dir, if one is named.
func FirstPart(ctx context.Context, store mapreduce.Storage, dir, ext string) string {
	if dir == "" {
		return ""
	}
	if abs, err := store.Abs(ctx, dir); err == nil { // if not, claiming the output says why
		dir = abs
	}
	return storage.Join(dir, output.PartName(0)+ext)
}

// checkStdout refuses results that the shell sends into one of the inputs.
func (p *Plan) checkStdout(files []storage.File) error {
	out := statOf(p.Options.Stdout)
	if p.Options.Output != "" || out == nil || !out.Mode().IsRegular() {
		return nil
	}
	for _, f := range files {
		var in fs.FileInfo
		if f.Path == storage.Stdin {
			in = statOf(p.Options.Stdin)
		} else if f.Size <= out.Size() {
			in, _ = os.Stat(f.Path)
		}
		if os.SameFile(in, out) {
			return fmt.Errorf("the results go to %s, which is also an input; send them elsewhere", f.Path)
		}
	}
	return nil
}

func statOf(stream any) (info fs.FileInfo) {
	if file, ok := stream.(interface{ Stat() (fs.FileInfo, error) }); ok {
		info, _ = file.Stat()
	}
	return info
}

// ListSideFiles is the part of List that finds the side files.
func (p *Plan) ListSideFiles(ctx context.Context) error { return p.listSideFiles(ctx, p.Find) }

func (p *Plan) listSideFiles(ctx context.Context, find Finder) (err error) {
	p.SideFiles, err = ListSideFiles(ctx, p.Options.Files, find)
	p.BindSideFiles(ctx)
	return err
}

// BindSideFiles lets the job read SideFiles, as they are now.
func (p *Plan) BindSideFiles(ctx context.Context) {
	for name, files := range p.SideFiles {
		*p.files[name] = *SideFile(ctx, p.FS, files)
	}
}

// ListSideFiles finds the files of each side file.
func ListSideFiles(ctx context.Context, paths map[string]string, find Finder) (map[string][]storage.File, error) {
	all := map[string][]storage.File{}
	for name, path := range paths {
		files, err := find(ctx, []string{path}, nil)
		if err != nil {
			return nil, fmt.Errorf("side file -%s: %w", param.Flag(name), err)
		}
		if all[name] = files; slices.ContainsFunc(files, isStream) {
			return nil, usage.Errorf("-%s: a side file may be read many times, so it cannot be a pipe", param.Flag(name))
		}
	}
	return all, nil
}

func isStream(f storage.File) bool { return f.Size < 0 }

// SideFile presents files to a job as one side file.
func SideFile(ctx context.Context, store mapreduce.Storage, files []storage.File) *jobdef.File {
	file := new(jobdef.File)
	for _, whole := range storage.Plan(files, mapreduce.ByFile, 1) {
		file.Parts = append(file.Parts, jobdef.Part{Name: whole.Name, Open: func() jobdef.OpenSplit { return whole.Source(ctx, store) }})
	}
	return file
}
