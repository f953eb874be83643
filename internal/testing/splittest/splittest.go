// Package splittest cuts bytes into splits and reads them, for tests of formats.
package splittest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"

	spec "github.com/sluice/sluice/internal/spec"
	"github.com/sluice/sluice/internal/spec/record"
	"github.com/sluice/sluice/mapreduce"
)

// Cut divides a file at the offsets, which must ascend. An offset of 0, or one
// that repeats, is ignored. With none, the file is one split.
//
// The first split may be a stream, so its Open fails if it is called twice or
// with an offset other than 0.
func Cut(name string, data []byte, offsets ...int) []mapreduce.Split {
	var splits []mapreduce.Split
	var start int64
	for _, offset := range offsets {
		if end := int64(offset); end != start {
			splits = append(splits, &split{name: name, data: data, start: start, end: end})
			start = end
		}
	}
	return append(splits, &split{name: name, data: data, start: start, end: math.MaxInt64})
}

type split struct {
	name       string
	data       []byte
	start, end int64
	opened     bool
}

func (s *split) Name() string               { return s.name }
func (s *split) Bounds() (start, end int64) { return s.start, s.end }

func (s *split) Open(offset int64) (io.Reader, error) {
	if s.start == 0 && (s.opened || offset != 0) {
		return nil, errors.New("a split that starts at 0 may be opened only once, at 0")
	}
	s.opened = true
	return bytes.NewReader(s.data[min(offset, int64(len(s.data))):]), nil
}

func (s *split) RandomAccess() (*io.SectionReader, error) {
	return io.NewSectionReader(bytes.NewReader(s.data), 0, int64(len(s.data))), nil
}

// Bad is a record that a reader set aside.
type Bad struct {
	Place, Text string
	Err         error
}

// ReadAll reads the splits in turn. It stops at the first error that is not a
// bad record, and returns that, prefixed with its place, beside what was read.
func ReadAll[T any](in mapreduce.Input[T], splits ...mapreduce.Split) (records []T, bad []Bad, err error) {
	var rec T // reused, as in a task
	for _, s := range splits {
		r, err := in.Open(s)
		if err != nil {
			return records, bad, err
		}
		for err = r.Read(&rec); !errors.Is(err, io.EOF); err = r.Read(&rec) {
			if err == nil {
				records = append(records, rec)
				if b, ok := r.(spec.Buffered[T]); ok { // half in bulk, so that both ways are tried
					some := b.Buffered()
					records = append(records, some[:len(some)/2]...)
					b.Discard(len(some) / 2)
				}
				continue
			}
			place, text := r.Last()
			if !record.IsBad(err) {
				return records, bad, fmt.Errorf("%s: %w", place, err)
			}
			bad = append(bad, Bad{place, text, err})
		}
	}
	return records, bad, nil
}

// WriteAll returns the file that out makes of the records.
func WriteAll[T any](out mapreduce.Output[T], records ...T) ([]byte, error) {
	var file bytes.Buffer
	w, err := out.Create(&file)
	if err != nil {
		return nil, err
	}
	for i := range records {
		if err := w.Write(&records[i]); err != nil {
			return nil, err
		}
	}
	err = w.Close()
	return file.Bytes(), err
}
