package storage

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"sync"

	spec "github.com/sluice/sluice/internal/spec"
)

// RandomAccess gives the whole file, as it was listed. Unlike the Source, the
// result may be used by several goroutines. It is closed with the Source.
func (s *Source) RandomAccess() (*io.SectionReader, error) {
	if s.split.Size < 0 {
		return nil, spec.ErrStream
	}
	if c, compressed := codecOf(s.split.Path); compressed {
		return nil, fmt.Errorf("the format must read at any offset, which %s compression rules out; decompress the file", c.name)
	}
	if file, ok := s.remote(); ok {
		return io.NewSectionReader(&rangeReader{remoteFile: file, access: access{s}}, 0, s.split.Size), nil
	}
	r := &randomReader{access: access{s}}
	s.closers = append(s.closers, r.close)
	return io.NewSectionReader(r, 0, s.split.Size), nil
}

// access is what both ways of reading at any offset have.
type access struct{ src *Source }

// SharesPoorly reports whether each new place in the file costs a request, and the tasks,
// between them, read all of its records.
func (a access) SharesPoorly() bool {
	s := &a.src.split
	return (s.Remote || s.ETag != "") && !s.Narrowed && s.Sample == spec.Sample{}
}

// maxIdle is how many places in a file may be read on from without opening it again.
const maxIdle = 32

// randomReader keeps the file open where reads ended, since on a remote storage
// opening is what costs.
type randomReader struct {
	access
	mu   sync.Mutex
	idle []*stored // the least recently used first
}

func (r *randomReader) ReadAt(p []byte, offset int64) (n int, err error) {
	file := r.take(offset)
	if file == nil {
		if file, err = r.src.openFile(offset); err != nil {
			return 0, err
		}
		file.random = true
	}
	if n, err = fill(file, p); n == len(p) && isEOF(err) {
		err = nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.idle = append(r.idle, file); len(r.idle) > maxIdle || r.src.ctx.Err() != nil {
		err = cmp.Or(err, r.idle[0].Close())
		r.idle = r.idle[1:]
	}
	return n, err
}

func (r *randomReader) take(offset int64) (file *stored) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if i := slices.IndexFunc(r.idle, func(f *stored) bool { return f.offset == offset }); i >= 0 {
		file = r.idle[i]
		r.idle = slices.Delete(r.idle, i, i+1)
	}
	return file
}

func (r *randomReader) close() (err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, file := range r.idle {
		err = cmp.Or(err, file.Close())
	}
	r.idle = nil
	return err
}
