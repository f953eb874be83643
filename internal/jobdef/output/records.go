package output

import (
	"io"

	spec "github.com/sluice/sluice/internal/spec"
)

// Records is the end of a named output, whose sinks take records as keys with no value.
func Records[T any](format spec.Output[T], folder func(T) string) *Ending[T, spec.None] {
	e := new(Ending[T, spec.None])
	if f, ok := format.(compressing[T]); ok {
		e.Format = compressingKeys[T]{keysOnly[T]{format}, f}
	} else if format != nil {
		e.Format = keysOnly[T]{format}
	}
	if folder != nil {
		e.Folder = func(rec T, _ spec.None) string { return folder(rec) }
	}
	return e
}

type keysOnly[T any] struct{ format spec.Output[T] }

func (k keysOnly[T]) declared() any { return k.format }

func (k keysOnly[T]) Create(w io.Writer) (spec.Writer[spec.Pair[T, spec.None]], error) {
	inner, err := k.format.Create(w)
	return keyWriter[T]{inner}, err
}

type compressingKeys[T any] struct {
	keysOnly[T]
	inner compressing[T]
}

func (k compressingKeys[T]) WithCompression(codec string) spec.Output[spec.Pair[T, spec.None]] {
	return keysOnly[T]{k.inner.WithCompression(codec)}
}

type keyWriter[T any] struct{ spec.Writer[T] }

func (w keyWriter[T]) Write(p *spec.Pair[T, spec.None]) error { return w.Writer.Write(&p.Key) }

// Rename gives a Dest that makes each file of d under another name.
func (d Dest) Rename(rename func(string) string) Dest {
	for _, open := range []*func(string) (io.WriteCloser, error){&d.Create, &d.Reopen} {
		if inner := *open; inner != nil {
			*open = func(name string) (io.WriteCloser, error) { return inner(rename(name)) }
		}
	}
	return d
}
