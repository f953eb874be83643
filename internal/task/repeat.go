package task

import (
	"io"

	spec "github.com/sluice/sluice/internal/spec"
)

// Repeater is a [Mapper] that a test can give one input many times over.
type Repeater interface {
	// Repeat gives a MapTask.In that has the records of each split that open makes.
	Repeat(times int, open func() spec.Split) spec.Split
}

// Repeat implements [Repeater].
func (m *Mapping[I, K, V]) Repeat(times int, open func() spec.Split) spec.Split {
	return &repeated[I]{Split: open(), input: m.input, open: open, left: times}
}

type repeated[I any] struct {
	spec.Split
	input  spec.Input[I]
	open   func() spec.Split
	reader spec.Reader[I]
	left   int
}

func (r *repeated[I]) Path() string { return spec.PathOf(r.Split) }

func (r *repeated[I]) Read(rec *I) (err error) {
	for {
		if r.reader != nil {
			if err := r.reader.Read(rec); err != io.EOF || r.left == 0 {
				return err
			}
		}
		r.left--
		split := r.open()
		if r.reader, _ = split.(spec.Reader[I]); r.reader == nil {
			if r.reader, err = r.input.Open(split); err != nil {
				r.reader = nil
				return err
			}
		}
	}
}

func (r *repeated[I]) Last() (place, text string) {
	if r.reader == nil {
		return "", ""
	}
	return r.reader.Last()
}
