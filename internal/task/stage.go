package task

import (
	"errors"

	"github.com/sluice/sluice/internal/codec"
	spec "github.com/sluice/sluice/internal/spec"
)

// stage holds what a record emits, until it is known not to be bad.
type stage[K, V any] struct {
	codec *codec.Codec[spec.Pair[K, V]]
	out   func(K, V)
	pair  spec.Pair[K, V]
	held  []byte
	count int
}

// settler is a [stage] of any types.
type settler interface {
	// settle passes on what is held, or drops it.
	settle(keep bool)
}

// staged puts a stage before out, if the task may set records aside.
func staged[K, V any](r *run, out func(K, V)) (func(K, V), error) {
	if !r.setsAside() {
		return out, nil
	}
	c, err := codec.New[spec.Pair[K, V]](codec.Value)
	if err != nil {
		return nil, errors.Join(errors.New("-max-bad must hold emits back, and cannot copy these"), err)
	}
	s := &stage[K, V]{codec: c, out: out}
	return func(key K, value V) {
		if !r.staging {
			out(key, value)
			return
		}
		s.pair = spec.Pair[K, V]{Key: key, Value: value}
		s.held = s.codec.Pack(s.held, &s.pair)
		if s.count++; s.count == 1 {
			r.unsettled = append(r.unsettled, s)
		}
	}, nil
}

func (r *run) setsAside() bool { return r.facts.Phase == spec.Map && r.config.MaxBad > 0 }

// settle ends the stages of the current record.
func (r *run) settle(keep bool) {
	for _, s := range r.unsettled {
		s.settle(keep)
	}
	r.unsettled = r.unsettled[:0]
}

func (s *stage[K, V]) settle(keep bool) {
	for rest := s.held; keep && s.count > 0; s.count-- {
		rest = s.codec.Unpack(rest, &s.pair)
		s.out(s.pair.Key, s.pair.Value)
	}
	s.held, s.count = s.held[:0], 0
}
