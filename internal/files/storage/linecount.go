package storage

import (
	"cmp"
	"errors"
	"sync"

	spec "github.com/sluice/sluice/internal/spec"
	"github.com/sluice/sluice/internal/text/lines"
)

// LineCounts shares between a run's tasks how many lines end in each stretch of a
// file, so that numbering the lines of all its splits reads it about once.
type LineCounts interface {
	// Sum adds up the file's first n stretches of that size. It calls count for
	// those that no task has counted.
	Sum(path string, size int64, n int, count func(i int) (int64, error)) (int64, error)
}

// LinesBefore counts the lines that end before offset.
func (s *Source) LinesBefore(offset int64) (before int64, err error) {
	if s.split.Sample != (spec.Sample{}) && offset > 1<<20 {
		return 0, errors.New("a sample does not read what lies before it")
	}
	count := func(from, to int64) (int64, error) {
		own := s.split.Source(s.ctx, s.store)
		n, err := lines.Count(own, from, to)
		return n, cmp.Or(err, own.Close())
	}
	size := s.split.Stride
	if s.Lines == nil || size <= 0 {
		return count(0, offset)
	}
	before, err = s.Lines.Sum(s.split.Path, size, int(offset/size), func(i int) (int64, error) {
		return count(int64(i)*size, int64(i+1)*size)
	})
	if err != nil {
		return 0, err
	}
	rest, err := count(offset-offset%size, offset)
	return before + rest, err
}

// ProcessLineCounts is [LineCounts] for the tasks of one process.
type ProcessLineCounts struct{ counts sync.Map }

// Sum implements [LineCounts]. It goes backwards, so that tasks that run at once
// start on different stretches.
func (c *ProcessLineCounts) Sum(path string, size int64, n int, count func(int) (int64, error)) (sum int64, _ error) {
	type stretch struct {
		path string
		size int64
		i    int
	}
	for i := n - 1; i >= 0; i-- {
		once, known := c.counts.Load(stretch{path, size, i})
		if !known {
			once, _ = c.counts.LoadOrStore(stretch{path, size, i}, sync.OnceValues(func() (int64, error) { return count(i) }))
		}
		lines, err := once.(func() (int64, error))()
		if sum += lines; err != nil {
			return 0, err
		}
	}
	return sum, nil
}
