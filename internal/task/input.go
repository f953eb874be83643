package task

import (
	"errors"
	"fmt"
	"io"
	"path"
	"reflect"
	"strings"

	"github.com/sluice/sluice/internal/codec"
	"github.com/sluice/sluice/internal/spec/record"
	"github.com/sluice/sluice/internal/text/lines"
)

// Pair has the layout of mapreduce.Pair.
type Pair[K, V any] struct {
	Key   K
	Value V
}

// Identity is a mapper that emits the pairs that it reads.
type Identity[P ~struct {
	Key   K
	Value V
}, K, V any] struct{}

// Map emits p.
func (Identity[P, K, V]) Map(p P, emit func(K, V)) error {
	emit(Pair[K, V](p).Key, Pair[K, V](p).Value)
	return nil
}

// Reader has the methods of mapreduce.Reader.
type Reader[T any] interface {
	Read(*T) error
	Last() (place, text string)
}

// Input turns splits into records.
type Input[T any] interface {
	Check() error
	Open(lines.Split) (Reader[T], error)
}

// ExactExt marks files that hold one job's output for the next, in the wire
// form, which loses nothing.
const ExactExt = ".wire"

func isExact(name string) bool { return strings.Contains(path.Base(name)+".", ExactExt+".") }

// isExactPart tells a step's own file from a user's text that has the extension.
func isExactPart(name string) bool {
	return isExact(name) && strings.HasPrefix(path.Base(name), "part-")
}

var errExact = errors.New("it holds a step's records in Sluice's own form, which is not text: " +
	"read them as a mapreduce.Pair, with no format, or give that step's job an Output format")

// DefaultInput reads lines as strings, or another job's output as pairs.
type DefaultInput[T any] struct{ IsPair bool }

// Check refuses the types that need a format.
func (d DefaultInput[T]) Check() error {
	if _, isString := any(new(T)).(*string); isString || d.IsPair {
		return nil
	}
	return fmt.Errorf("without a format a record is a string or a mapreduce.Pair, not %[1]s: give one, such as Input(format.CSV[%[1]s]())", reflect.TypeFor[T]())
}

// Open starts on the lines of s.
func (d DefaultInput[T]) Open(s lines.Split) (Reader[T], error) {
	if err := d.Check(); err != nil {
		return nil, err
	}
	r, err := lines.Open(s)
	if err != nil {
		return nil, err
	}
	direct, isLine := any(r).(Reader[T])
	switch {
	case isLine && isExactPart(s.Name()):
		return nil, errExact
	case isLine:
		return direct, nil
	case isExact(s.Name()):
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

// Slice is a MapTask.In whose records are already typed, so no format reads it.
type Slice[T any] struct {
	File    string
	Records []T
	First   int // how many records come before these, for messages
	next    int
}

// Name is the file that the records are said to be from.
func (s *Slice[T]) Name() string { return s.File }

// Bounds is empty: there are no bytes.
func (s *Slice[T]) Bounds() (start, end int64) { return 0, 0 }

// Open fails: it is only reached if the mapper takes another type.
func (s *Slice[T]) Open(int64) (io.Reader, error) {
	return nil, fmt.Errorf("the mapper does not take records of type %s", reflect.TypeFor[T]())
}

// Read yields the next record.
func (s *Slice[T]) Read(rec *T) error {
	if s.next == len(s.Records) {
		return io.EOF
	}
	*rec = s.Records[s.next]
	s.next++
	return nil
}

// Last describes the record that was read last.
func (s *Slice[T]) Last() (place, text string) {
	return fmt.Sprintf("record %d", s.First+s.next), fmt.Sprintf("%+v", s.Records[s.next-1])
}
