package commit

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/mapreduce"
)

// survey is storage that has some answers at hand. In a bucket each question is a
// round trip, so those that a series of checks will ask are first asked all at once.
// It is good only until the run changes what it describes.
type survey struct {
	mapreduce.Storage
	stats map[string]*answer[fs.FileInfo]
	lists map[string]*answer[[]fs.FileInfo]
}

type answer[T any] struct {
	value T
	err   error
}

func newSurvey(store mapreduce.Storage) survey {
	return survey{store, map[string]*answer[fs.FileInfo]{}, map[string]*answer[[]fs.FileInfo]{}}
}

func (s survey) Stat(ctx context.Context, name string) (fs.FileInfo, error) {
	if a, ok := s.stats[name]; ok {
		return a.value, a.err
	}
	return s.Storage.Stat(ctx, name)
}

func (s survey) List(ctx context.Context, dir string) ([]fs.FileInfo, error) {
	if a, ok := s.lists[dir]; ok {
		return slices.Clone(a.value), a.err
	}
	return s.Storage.List(ctx, dir)
}

// surveyed gives the run's folders with what it takes to inspect them at hand, and
// with the answers about stats and lists too.
func (o *Output) surveyed(ctx context.Context, stats, lists []string) ([]run, error) {
	if o.uploader == nil {
		return o.folders, nil
	}
	s, folders := newSurvey(o.store), slices.Clone(o.folders)
	for i, t := range folders {
		folders[i].store, stats, lists = s, append(stats, t.dir), append(lists, t.dir)
		if o.layout.Partition != "" {
			lists = append(lists, o.layout.Dir, storage.Join(o.layout.Dir, t.table))
		}
	}
	questions := append(ask(s.stats, stats, o.store.Stat), ask(s.lists, lists, o.store.List)...)
	return folders, storage.InParallel(ctx, len(questions), func(ctx context.Context, i int) error { return questions[i](ctx) })
}

// ask gives the calls that fill in an answer for each name. Any error is an answer,
// so that the check that needs it reports it in its own turn and words.
func ask[T any](answers map[string]*answer[T], names []string, get func(context.Context, string) (T, error)) (calls []func(context.Context) error) {
	for _, name := range names {
		if answers[name] == nil {
			a := new(answer[T])
			answers[name], calls = a, append(calls, func(ctx context.Context) error {
				a.value, a.err = get(ctx, name)
				return nil
			})
		}
	}
	return calls
}

// isTidy reports whether it is certain that no earlier run has left anything to sweep.
func (p place) isTidy(ctx context.Context) bool {
	left, listErr := p.list(ctx, p.beside(workSuffix))
	_, err := p.store.Stat(ctx, p.journalFile())
	return len(left) == 0 && listErr == nil && errors.Is(err, fs.ErrNotExist)
}

// overlap makes count calls that do not depend on each other: in a bucket at once,
// and elsewhere in turn.
func (p place) overlap(ctx context.Context, count int, do func(ctx context.Context, i int) error) (err error) {
	if p.uploader != nil {
		return storage.InParallel(ctx, count, do)
	}
	for i := 0; i < count && err == nil; i++ {
		err = do(ctx, i)
	}
	return err
}
