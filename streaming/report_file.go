package streaming

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/urfave/cli/v3"

	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/internal/spec/usage"
	"github.com/sluice/sluice/internal/wiring/param"
	"github.com/sluice/sluice/mapreduce"
)

// reportFile is first written before the run, so that a wrong path costs no work, and
// a run that is killed leaves a report of failure rather than an earlier run's.
type reportFile struct {
	file    *os.File
	regular bool
}

var errUnfinished = errors.New("the run has not finished: it is still going, or its process was killed")

// openAside opens the file that flag names, if any. It refuses one that the run
// would read or replace.
func openAside(ctx context.Context, c *cli.Command, flag, output string, inputs []string) (reportFile, error) {
	path, set := builtin(c, flag)
	switch {
	case !set:
		return reportFile{}, nil
	case path == "" || path == storage.Stdin || storage.IsURL(path):
		return reportFile{}, usage.Errorf("-%s %q: want the path of a local file", flag, path)
	case isInside(ctx, path, output):
		return reportFile{}, usage.Errorf("-%s %s lies in the output, which holds only results: put it beside the output", flag, path)
	}
	// The file must exist for a folder or a glob to show that it would match.
	_, err := os.Stat(path)
	isNew := errors.Is(err, os.ErrNotExist)
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return reportFile{}, fmt.Errorf("-%s: %w", flag, err)
	}
	if info, err := file.Stat(); err == nil && !info.Mode().IsRegular() {
		return reportFile{file: file}, nil
	}
	for _, other := range []string{"report", "junit", "cpuprofile", "memprofile"} {
		if name, _ := builtin(c, other); other != flag && isFile(file, name) {
			return reportFile{}, errors.Join(usage.Errorf("-%s and -%s name the same file", flag, other), file.Close())
		}
	}
	for _, input := range inputs {
		if matches(ctx, input, file) {
			_ = file.Close()
			if isNew {
				_ = os.Remove(path)
			}
			return reportFile{}, usage.Errorf("-%s %s is, or would be, read as the input %s: name another file", flag, path, input)
		}
	}
	return reportFile{file, true}, nil
}

// openReport is [openAside] for a report.
func openReport(ctx context.Context, c *cli.Command, flag, output string, inputs []string) (reportFile, error) {
	r, err := openAside(ctx, c, flag, output, inputs)
	if !r.regular {
		return r, err
	}
	unfinished := newReport(programName(), time.Now(), mapreduce.Result{}, errUnfinished)
	encode := unfinished.asJSON
	if flag == "junit" {
		encode = unfinished.asJUnit
	}
	return r, r.replace(encode)
}

func isInside(ctx context.Context, path, dir string) bool {
	if dir == "" {
		return false
	}
	path, pathErr := storage.Mux{}.Abs(ctx, path)
	dir, dirErr := storage.Mux{}.Abs(ctx, dir)
	return pathErr == nil && dirErr == nil && storage.Within(path, dir)
}

// inputsOf gives every path or glob that the command line has the run read.
func inputsOf(c *cli.Command, opts mapreduce.Options, params []param.Param) []string {
	inputs := slices.AppendSeq(slices.Clone(opts.Input), maps.Values(opts.Files))
	for _, paths := range opts.Sources {
		inputs = append(inputs, paths...)
	}
	if path, set := builtin(c, "params"); set {
		inputs = append(inputs, path)
	}
	for _, p := range params {
		if p.Secret {
			inputs = append(inputs, c.String(p.Flag()))
		}
	}
	return inputs
}

// matches reports whether an input leads to file, by any name.
func matches(ctx context.Context, input string, file *os.File) bool {
	if input == storage.Stdin {
		input = os.Stdin.Name()
	}
	// An input that cannot be listed is not local, or the run will say what is wrong.
	listed, _ := storage.List(ctx, storage.Mux{}, []string{input})
	return isFile(file, input) || slices.ContainsFunc(listed, func(f storage.File) bool { return isFile(file, f.Path) })
}

func isFile(file *os.File, path string) bool {
	a, errA := file.Stat()
	b, errB := os.Stat(path)
	return errA == nil && errB == nil && os.SameFile(a, b)
}

func (r reportFile) write(encode func(io.Writer) error) error {
	if r.file == nil {
		return nil
	}
	return cmp.Or(r.replace(encode), r.file.Close())
}

func (r reportFile) replace(encode func(io.Writer) error) error {
	if !r.regular {
		return encode(r.file)
	}
	if err := r.file.Truncate(0); err != nil {
		return err
	}
	return encode(io.NewOffsetWriter(r.file, 0))
}
