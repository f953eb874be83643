package mapreduce

import (
	"io"
	"reflect"

	"github.com/sluice/sluice/internal/task"
	"github.com/sluice/sluice/internal/text/lines"
)

// These present the public format interfaces to the task loop, which cannot
// import them.

func check(format any) error {
	if c, ok := format.(interface{ Check() error }); ok {
		return c.Check()
	}
	return nil
}

type input[T any] struct{ format Input[T] }

func (in input[T]) Check() error                               { return check(in.format) }
func (in input[T]) Open(s lines.Split) (task.Reader[T], error) { return in.format.Open(s) }

func inputOf[T any](format Input[T]) task.Input[T] {
	if format == nil {
		_, isPair := any(new(T)).(interface{ pair() })
		return task.DefaultInput[T]{IsPair: isPair}
	}
	return input[T]{format}
}

func (*Pair[K, V]) pair() {}

func setInput[I, K, V any](s *task.Source, format Input[I]) {
	s.Mapper = s.Mapper.(*task.Mapping[I, K, V]).With(inputOf(format))
	s.Format, s.Splitting, s.Record = format, int(ByLine), reflect.TypeFor[I]()
	s.Reading = func(s task.Source, other any) (task.Source, bool) {
		format, ok := other.(Input[I])
		setInput[I, K, V](&s, format)
		return s, ok || other == nil
	}
	if format != nil {
		s.Splitting = int(format.Splitting())
	}
}

type output[K, V any] struct{ format Output[Pair[K, V]] }

// Check also starts a file, because a format that can read a type may be unable
// to write it.
func (out output[K, V]) Check() error {
	if err := check(out.format); err != nil {
		return err
	}
	w, err := out.format.Create(io.Discard)
	if err != nil {
		return err
	}
	return w.Close()
}

func (out output[K, V]) Create(w io.Writer) (task.Writer[task.Pair[K, V]], error) {
	inner, err := out.format.Create(w)
	return writer[K, V]{inner}, err
}

type writer[K, V any] struct{ Writer[Pair[K, V]] }

func (w writer[K, V]) Write(p *task.Pair[K, V]) error { return w.Writer.Write((*Pair[K, V])(p)) }
