package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/files/commit"
	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/internal/spec/record"
	"github.com/sluice/sluice/internal/task"
	"github.com/sluice/sluice/internal/wiring/param"
)

// JudgeInput is for once all the map tasks have ended with these counters. It refuses
// too many bad records, and an input that was edited while it was read.
func (p *Plan) JudgeInput(ctx context.Context, counters map[string]map[string]int64) error {
	own := counters[task.Group]
	p.readNothing = own[task.InputRecords] == 0
	return cmp.Or(task.TooBad(own, p.Options.MaxBad, p.Options.MaxBadShare), storage.CheckWatched(ctx, p.FS, p.watched))
}

// emptyInput says why the run may not replace a result by a smaller one, if its input
// is empty. That is more often a fault upstream than the truth, but a partition
// may be an empty day.
func (p *Plan) emptyInput() error {
	const cure = ", so the result stays as it is; if there is truly no data, give -allow-empty"
	if p.Options.AllowEmpty || p.Options.Partition != "" {
		return nil
	}
	if p.readNothing {
		return errors.New("the input has no records" + cure)
	}
	for i, files := range p.Inputs {
		if p.Job.IsJoin() && !slices.ContainsFunc(files, func(f storage.File) bool { return f.Size != 0 }) {
			return fmt.Errorf("the source -%s is empty"+cure, param.Flag(p.Job.Sources[i].Name))
		}
	}
	return nil
}

// checkMended refuses to replace a result by one made of nothing but its own mended records.
func (p *Plan) checkMended(ctx context.Context) error {
	if p.Options.Output == "" || p.Mode() == commit.Create {
		return nil
	}
	for _, files := range p.Inputs {
		if dir := p.onlyMended(ctx, files); dir != "" {
			return fmt.Errorf("%s holds only the mended records of %s, and this run would replace the rest by them: give the original input too, or another -output", dir, p.Options.Output)
		}
	}
	return nil
}

// onlyMended names a folder of records mended from the run's output, if all of files lie in such.
func (p *Plan) onlyMended(ctx context.Context, files []storage.File) (mended string) {
	for _, f := range files {
		if mended == "" || !storage.Within(f.Path, mended) {
			if mended = p.mendedAbove(ctx, f.Path); mended == "" {
				break
			}
		}
	}
	return mended
}

func (p *Plan) mendedAbove(ctx context.Context, path string) string {
	if p.FS.Foreign(path) || path == storage.Stdin {
		return ""
	}
	for dir, base := storage.Parent(path); base != "" && dir != ""; dir, base = storage.Parent(dir) {
		file, err := p.FS.Open(ctx, storage.Join(dir, record.MendedFile), 0)
		if err != nil {
			continue
		}
		origins, err := io.ReadAll(file)
		output, absErr := p.FS.Abs(ctx, p.Options.Output)
		ours := func(origin string) bool { return storage.Within(origin, output) }
		if cmp.Or(err, absErr, file.Close()) == nil && slices.ContainsFunc(strings.Split(string(origins), "\n"), ours) {
			return dir
		}
	}
	return ""
}
