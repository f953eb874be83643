package task

import (
	"errors"
	"fmt"

	"github.com/sluice/sluice/internal/codec"
	spec "github.com/sluice/sluice/internal/spec"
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
		f.Logger.Warn("bad record", "file", f.Path, "place", place, "cause", cause.Error(), "text", text)
		return nil
	}
	return f.Keep(Bad{f.HideWhole(f.Path), place, f.Hide(cause.Error()), f.HideWhole(text)})
}

// stage holds a record's emits until it is known not to be bad.
type stage[K, V any] struct {
	codec *codec.Codec[spec.Pair[K, V]]
	out   func(K, V)
	pair  spec.Pair[K, V]
	held  []byte
	count int
}

func newStage[K, V any](out func(K, V)) (*stage[K, V], error) {
	c, err := codec.New[spec.Pair[K, V]](codec.Value)
	if err != nil {
		return nil, errors.Join(errors.New("-max-bad must hold emits back, and cannot copy these"), err)
	}
	return &stage[K, V]{codec: c, out: out}, nil
}

func (s *stage[K, V]) hold(key K, value V) {
	s.pair = spec.Pair[K, V]{Key: key, Value: value}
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
