// Package plan does what every engine does before a job's first task: check the
// options and the wiring, find the files, cut them into splits, and claim the
// output.
package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"os"
	"slices"

	"github.com/sluice/sluice/internal/files/commit"
	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/internal/jobdef"
	"github.com/sluice/sluice/internal/spec/usage"
	"github.com/sluice/sluice/internal/wiring/param"
	"github.com/sluice/sluice/mapreduce"
)

// Plan is a checked run.
type Plan struct {
	*jobdef.Checked
	// Options has its defaults filled in. Reducers is 0 for a map-only job.
	Options mapreduce.Options
	FS      storage.Mux
	// Ext is the extension of the output's compression.
	Ext string
	// Inputs holds the files of each source, and SideFiles those of each side
	// file, once List has found them.
	Inputs    [][]storage.File
	SideFiles map[string][]storage.File

	files       map[string]*jobdef.File
	lines       storage.ProcessLineCounts
	watched     []storage.Watched
	readNothing bool // once the map tasks have ended
}

// Check finds every fault that shows without touching a file. config may add
// overrides; its other fields are set from opts.
func Check(job *jobdef.Job, opts mapreduce.Options, config jobdef.Config) (*Plan, error) {
	p := &Plan{Options: opts, FS: opts.Storage, files: map[string]*jobdef.File{}}
	config.Files = map[string]mapreduce.File{}
	for name := range opts.Files {
		p.files[name] = new(jobdef.File)
		config.Files[name] = p.files[name]
	}
	err := p.checkShares()
	if err != nil {
		return nil, err
	}
	if config.Partition, err = param.OnePartition(opts.Partition); err != nil {
		return nil, err
	}
	config.Params, config.Logger = opts.Params, opts.Logger
	config.MaxBad, config.MaxBadShare = p.Options.MaxBad, opts.MaxBadShare
	if p.Checked, err = job.Prepare(config); err != nil {
		return nil, err
	}
	if err := errors.Join(p.checkInputs(), p.checkReducers(), p.checkOutput(), p.checkPartition(), p.Unasked()); err != nil {
		return nil, err
	}
	p.Options.Stdin = cmp.Or[io.Reader](opts.Stdin, os.Stdin)
	p.Options.Stdout = cmp.Or[io.Writer](opts.Stdout, os.Stdout)
	return p, nil
}

// Patterns gives the paths that were named for one of the job's sources.
func (p *Plan) Patterns(source int) []string {
	if p.Job.IsJoin() {
		return p.Options.Sources[p.Job.Sources[source].Name]
	}
	return p.Options.Input
}

func (p *Plan) checkInputs() error {
	var faults []error
	j, stdins := p.Job, 0
	for i, s := range j.Sources {
		if len(p.Patterns(i)) == 0 {
			faults = append(faults, usage.Errorf("job %s needs -%s", j.Name, cmp.Or(param.Flag(s.Name), "input")))
		}
		for _, pattern := range p.Patterns(i) {
			if pattern == "-" {
				stdins++
			}
		}
	}
	if stdins > 1 {
		faults = append(faults, usage.Errorf("stdin (-) can be read only once"))
	}
	if j.IsJoin() && len(p.Options.Input) > 0 {
		faults = append(faults, usage.Errorf("job %s is a join: it takes a flag for each source, not -input", j.Name))
	}
	for name := range p.Options.Sources {
		if !j.IsJoin() || !slices.ContainsFunc(j.Sources, func(s jobdef.Source) bool { return s.Name == name }) {
			faults = append(faults, usage.Errorf("job %s has no source %q", j.Name, name))
		}
	}
	for name, path := range p.Options.Files {
		if !slices.ContainsFunc(j.Files, func(f param.SideFile) bool { return f.Name == name }) {
			faults = append(faults, usage.Errorf("job %s has no side file %q", j.Name, name))
		} else if path == "-" {
			faults = append(faults, usage.Errorf("-%s: a side file may be read many times, so it cannot be stdin", param.Flag(name)))
		}
	}
	if p.Options.MaxBad < 0 {
		faults = append(faults, usage.Errorf("-max-bad cannot be negative"))
	}
	return errors.Join(faults...)
}

func (p *Plan) checkReducers() error {
	j, asked := p.Job, p.Options.Reducers
	switch {
	case j.Reducer == nil && asked != 0:
		return usage.Errorf("job %s is map-only, so -reducers does not apply", j.Name)
	case j.Reducer == nil:
		return nil
	case asked < 0 || asked > jobdef.MaxReducers:
		return usage.Errorf("-reducers takes 1 to %d, not %d", jobdef.MaxReducers, asked)
	}
	p.Options.Reducers = cmp.Or(j.Reducers, asked, 1)
	if asked != 0 && asked != p.Options.Reducers {
		cmp.Or(p.Options.Logger, slog.Default()).Warn("the job fixes its number of reducers", "job", j.Name, "asked", asked, "used", j.Reducers)
	}
	return nil
}

func (p *Plan) checkOutput() (err error) {
	o, folders := p.Options, p.Job.HasFolders()
	switch p.Ext, err = storage.Compression(o.Compress); {
	case err != nil:
		return usage.Errorf("-compress: %w", err)
	case o.Output == "" && folders:
		return usage.Errorf("job %s writes folders, so it needs -output", p.Job.Name)
	case o.ReplaceFolders && len(p.Job.Named) > 0:
		return usage.Errorf("-replace-folders keeps the folders that a run does not write, so a record that moves to another output would stand in both: use -partition")
	case o.ReplaceFolders && !folders:
		return usage.Errorf("-replace-folders is for jobs that use OutputBy")
	case o.ReplaceFolders && o.Overwrite:
		return usage.Errorf("-replace-folders keeps other folders and -overwrite removes them: choose one")
	}
	for _, named := range p.Job.Named {
		err = cmp.Or(err, checkExtension(named.End.Extension()))
	}
	return cmp.Or(err, checkExtension(p.Job.End.Extension()))
}

func checkExtension(ext string) error {
	if storage.Compressed(ext) {
		return fmt.Errorf("the output format's Extension %q names a compression: leave that part out, and use -compress", ext)
	}
	return nil
}

// Split is the input of one map task.
type Split struct {
	storage.Split
	From int // the index in Job.Sources
}

// Size is how many bytes the inputs hold, streams aside.
func (p *Plan) Size() int64 { return sizeOf(slices.Concat(p.Inputs...)) }

// Splits cuts the inputs into splits of about size bytes, source by source. Under a
// sample it gives only some, of a size of their own.
func (p *Plan) Splits(size int64) (splits []Split) {
	for i := range p.Inputs {
		for _, s := range p.cut(i, size) {
			splits = append(splits, Split{s, i})
		}
	}
	storage.InOrder(len(splits), func(i int) *storage.Split { return &splits[i].Split })
	return splits
}

// Open opens a split, which the caller closes.
func (p *Plan) Open(ctx context.Context, s Split) *storage.Source {
	if s.Path == "-" {
		return storage.Stream(ctx, s.Name, p.Options.Stdin)
	}
	source := s.Source(ctx, p.FS)
	source.Lines = &p.lines
	return source
}

// Mode says what becomes of an output that exists. A partition is replaced unasked,
// but not by a sample.
func (p *Plan) Mode() commit.Mode {
	switch o := p.Options; {
	case o.Overwrite || o.Partition != "" && o.Sample == 0:
		return commit.Overwrite
	case o.ReplaceFolders:
		return commit.ReplaceFolders
	}
	return commit.Create
}

// Begin claims the output folder.
func (p *Plan) Begin(ctx context.Context) (*commit.Output, error) {
	var inputs []string
	for _, f := range slices.Concat(slices.Concat(p.Inputs...), slices.Concat(slices.Collect(maps.Values(p.SideFiles))...)) {
		if f.Size >= 0 {
			inputs = append(inputs, f.Path)
		}
	}
	return p.Target(p.Options.Output).Begin(ctx, p.FS, p.Mode(), inputs)
}
