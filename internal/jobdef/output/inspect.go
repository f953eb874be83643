package output

import (
	"fmt"

	"github.com/sluice/sluice/internal/codec"
	spec "github.com/sluice/sluice/internal/spec"
	"github.com/sluice/sluice/internal/spec/record"
	"github.com/sluice/sluice/internal/task"
	"github.com/sluice/sluice/internal/text/lines"
)

// Inspector is an [End] as head and check see it.
type Inspector interface {
	// Texts makes a sink that hands use each record as default text, whatever the format.
	Texts(use func(string)) task.Sink
	// Peek reads back what [Open] wrote.
	Peek(exact bool) task.Peeker
}

// Inspect gives the other side of e.
func Inspect(e End) Inspector { return e.(Inspector) }

// Texts implements [Inspector].
func (*Ending[K, V]) Texts(use func(string)) task.Sink {
	text, err := codec.NewText[spec.Pair[K, V]]()
	return task.SinkFunc[K, V](func(key K, value V) {
		if err != nil {
			use(fmt.Sprintf("%+v\t%+v", key, value))
		} else {
			use(string(text.Append(nil, &spec.Pair[K, V]{Key: key, Value: value})))
		}
	})
}

// Peek implements [Inspector].
func (e *Ending[K, V]) Peek(exact bool) task.Peeker {
	switch format := e.Declaration().(type) {
	case spec.Input[spec.Pair[K, V]]:
		return task.Peek(format.Open)
	case spec.Input[K]: // of a named output
		return task.Peek(format.Open)
	case nil:
	default:
		return PeekLines
	}
	return task.Peek(func(s spec.Split) (spec.Reader[spec.Pair[K, V]], error) { return OpenPairs[spec.Pair[K, V]](s, exact) })
}

// PeekLines is for files of no known format.
func PeekLines(s spec.Split, use func(task.Peeked) bool) error {
	return task.Peek(func(s spec.Split) (spec.Reader[string], error) { return lines.Open(s) })(s, use)
}

// OpenPairs reads the lines that a job with no format wrote.
func OpenPairs[T any](s spec.Split, exact bool) (spec.Reader[T], error) {
	r, err := lines.Open(s)
	if err != nil {
		return nil, err
	}
	if exact {
		c, err := codec.New[T](codec.Value)
		return &parsed[T]{Reader: r, parse: func(line string, rec *T) error { return c.ParseWire(line, rec, true) }}, err
	}
	text, err := codec.NewText[T]()
	if err != nil {
		return nil, err
	}
	return &parsed[T]{Reader: r, parse: text.Parse}, nil
}

type parsed[T any] struct {
	*lines.Reader
	line  string
	parse func(string, *T) error
}

func (p *parsed[T]) Read(rec *T) error {
	if err := p.Reader.Read(&p.line); err != nil {
		return err
	}
	return record.Bad(p.parse(p.line, rec))
}
