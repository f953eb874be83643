package task

import (
	"io"

	spec "github.com/sluice/sluice/internal/spec"
	"github.com/sluice/sluice/internal/spec/record"
	"github.com/sluice/sluice/internal/task/guard"
)

// Peeked is a record that was read to be looked at. It is valid until the next.
type Peeked struct {
	Record any   // a pointer
	Bad    error // with its place and text
	Last   func() (place, text string)
}

// Peeker reads the records of a split, with no mapper, while use returns true.
type Peeker func(s spec.Split, use func(Peeked) bool) error

// Peek makes a Peeker of what opens a format.
func Peek[T any](open func(spec.Split) (spec.Reader[T], error)) Peeker {
	return func(s spec.Split, use func(Peeked) bool) error {
		return guard.Protect(func() error {
			reader, err := open(s)
			if err != nil {
				return err
			}
			reader = sampled(reader, s)
			for rec := new(T); ; {
				switch err = reader.Read(rec); {
				case err == io.EOF:
					return nil
				case record.IsBad(err):
					err = AtRecord(reader, err)
				case err != nil:
					return AtRecord(reader, err)
				}
				if !use(Peeked{rec, err, reader.Last}) {
					return nil
				}
			}
		})
	}
}

// Peek implements [Mapper].
func (m *Mapping[I, K, V]) Peek() Peeker { return Peek(m.input.Open) }
