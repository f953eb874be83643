// Package spool provides append-only storage that starts in memory and goes on
// in a temporary file.
package spool

import (
	"errors"
	"fmt"
	"os"
	"sync/atomic"

	"github.com/sluice/sluice/internal/shuffle/mem"
	"github.com/sluice/sluice/internal/spec/record"
)

// Pool is the memory and the folder that some spools share.
type Pool struct {
	dir           string
	free, spilled atomic.Int64
}

// NewPool returns a pool of so many bytes. An empty dir is the system's default.
func NewPool(memory int64, dir string) *Pool {
	p := &Pool{dir: dir}
	p.free.Store(memory)
	return p
}

// Spilled returns how many bytes the pool's spools have written to disk.
func (p *Pool) Spilled() int64 { return p.spilled.Load() }

// New returns an empty spool.
func (p *Pool) New() *Spool { return &Spool{pool: p} }

// Spool is a sequence of bytes. Reads may overlap each other, but not a write.
type Spool struct {
	pool   *Pool
	head   mem.Buffer[byte]
	file   *os.File // what follows head
	linked bool     // the system would not remove the file while it is open
	size   int64
}

// Size returns how many bytes have been appended.
func (s *Spool) Size() int64 { return s.size }

// Append adds p to the end.
func (s *Spool) Append(p []byte) error {
	n := int64(len(p))
	s.size += n
	if s.file == nil {
		if s.pool.free.Add(-n) >= 0 {
			s.head.Append(p)
			return nil
		}
		s.pool.free.Add(n)
		f, err := os.CreateTemp(s.pool.dir, "sluice-spill-*")
		if err != nil {
			return spillError(err)
		}
		// Without a name, the file goes away however the process ends.
		s.file, s.linked = f, os.Remove(f.Name()) != nil
	}
	if _, err := s.file.Write(p); err != nil {
		return spillError(err)
	}
	s.pool.spilled.Add(n)
	return nil
}

func spillError(err error) error {
	return record.Blameless(fmt.Errorf("spilling to disk: %w (-temp-dir chooses the folder)", err))
}

// Read fills p with the bytes at off.
func (s *Spool) Read(p []byte, off int64) error {
	head := int64(len(s.head.S))
	n := copy(p, s.head.S[min(off, head):])
	if n == len(p) {
		return nil
	}
	if _, err := s.file.ReadAt(p[n:], off+int64(n)-head); err != nil {
		return record.Blameless(fmt.Errorf("reading spilled records: %w", err))
	}
	return nil
}

// View returns some bytes in place if they are in memory, valid until s is next changed.
func (s *Spool) View(start, end int64) []byte {
	if end > int64(len(s.head.S)) {
		return nil
	}
	return s.head.S[start:end]
}

// Discard gives back the disk space of bytes that will not be read again.
func (s *Spool) Discard(start, end int64) {
	head := int64(len(s.head.S))
	if start = max(start, head); start < end {
		punchHole(s.file, start-head, end-start)
	}
}

// Clear releases the memory and the file, and leaves s empty.
func (s *Spool) Clear() (err error) {
	s.pool.free.Add(int64(len(s.head.S)))
	s.head.Free()
	if s.file != nil {
		err = s.file.Close()
	}
	if s.linked {
		err = errors.Join(err, os.Remove(s.file.Name()))
	}
	*s = Spool{pool: s.pool}
	return err
}
