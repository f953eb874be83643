package task

import (
	"errors"
	"fmt"
	"io"

	"github.com/sluice/sluice/internal/codec"
	"github.com/sluice/sluice/internal/spec/record"
)

// Bad is a record that was set aside.
type Bad struct{ File, Place, Cause, Text string }

// setAside keeps the current record if cause allows it, and else returns why not.
func (f *feeder[I, K, V]) setAside(cause error) error {
	limit := f.config.MaxBad
	switch {
	case !record.IsBad(cause):
		return cause
	case limit <= 0:
		return fmt.Errorf("%w (a bad record; -max-bad N lets N through)", cause)
	case f.bad.Add(1) > limit:
		return fmt.Errorf("%w (one bad record more than -max-bad %d allows)", cause, limit)
	}
	f.Count(BadRecords, 1)
	place, text := f.reader.Last()
	if f.Keep == nil {
		f.logger.Warn("bad record", "file", f.Path, "place", place, "cause", cause.Error(), "text", text)
		return nil
	}
	return f.Keep(Bad{f.File, place, f.Hide(cause.Error()), text})
}

// BadFile writes one task's bad records under _bad, a line each: file, place,
// cause and text. It makes no file until there is a record.
type BadFile struct {
	Create func(name string) (io.WriteCloser, error)
	Part   int
	file   io.WriteCloser
}

// Keep writes b.
func (f *BadFile) Keep(b Bad) error {
	text, err := codec.NewText[Bad]()
	if err == nil && f.file == nil {
		f.file, err = f.Create(record.BadFolder + "/" + PartName(f.Part))
	}
	if err == nil {
		_, err = f.file.Write(append(text.Append(nil, &b), '\n'))
	}
	return err
}

// Close finishes the file, if there is one.
func (f *BadFile) Close() error {
	if f.file == nil {
		return nil
	}
	return f.file.Close()
}

// stage holds a record's emits until it is known not to be bad.
type stage[K, V any] struct {
	codec *codec.Codec[Pair[K, V]]
	out   func(K, V)
	pair  Pair[K, V]
	held  []byte
	count int
}

func newStage[K, V any](out func(K, V)) (*stage[K, V], error) {
	c, err := codec.New[Pair[K, V]](codec.Value)
	if err != nil {
		return nil, errors.Join(errors.New("-max-bad must hold emits back, and cannot copy these"), err)
	}
	return &stage[K, V]{codec: c, out: out}, nil
}

func (s *stage[K, V]) hold(key K, value V) {
	s.pair = Pair[K, V]{key, value}
	s.held = s.codec.Pack(s.held, &s.pair)
	s.count++
}

func (s *stage[K, V]) release() {
	rest := s.held
	for range s.count {
		rest = s.codec.Unpack(rest, &s.pair)
		s.out(s.pair.Key, s.pair.Value)
	}
	s.drop()
}

func (s *stage[K, V]) drop() { s.held, s.count = s.held[:0], 0 }
