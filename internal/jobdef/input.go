package jobdef

import (
	"errors"
	"fmt"
	"path"
	"reflect"
	"strings"

	"github.com/sluice/sluice/internal/jobdef/output"
	spec "github.com/sluice/sluice/internal/spec"
	"github.com/sluice/sluice/internal/text/lines"
)

// Identity is a mapper that emits the pairs that it reads.
type Identity[K, V any] struct{}

// Map emits p.
func (Identity[K, V]) Map(p spec.Pair[K, V], emit func(K, V)) error {
	emit(p.Key, p.Value)
	return nil
}

func isExact(name string) bool { return strings.Contains(path.Base(name)+".", output.ExactExt+".") }

// isExactPart tells a step's own file from a user's text that has the extension.
func isExactPart(name string) bool {
	return isExact(name) && strings.HasPrefix(path.Base(name), "part-")
}

var errExact = errors.New("it holds a step's records in Sluice's own form, which is not text: " +
	"read them as a mapreduce.Pair, with no format, or give that step's job an Output format")

// InputOf gives format, or the default if that is nil.
func InputOf[T any](format spec.Input[T]) spec.Input[T] {
	if format == nil {
		return defaultInput[T]{}
	}
	return format
}

// defaultInput reads lines as strings, or another job's output as pairs.
type defaultInput[T any] struct{}

func (defaultInput[T]) Splitting() spec.Splitting { return spec.ByLine }

// Check refuses the types that need a format.
func (d defaultInput[T]) Check() error {
	if _, isString := any(new(T)).(*string); isString || spec.IsPair[T]() {
		return nil
	}
	return fmt.Errorf("without a format a record is a string or a mapreduce.Pair, not %[1]s: give one, such as Input(format.CSV[%[1]s]())", reflect.TypeFor[T]())
}

// Open starts on the lines of s.
func (d defaultInput[T]) Open(s spec.Split) (spec.Reader[T], error) {
	if err := d.Check(); err != nil {
		return nil, err
	}
	if spec.IsPair[T]() {
		return output.OpenPairs[T](s, isExact(s.Name()))
	}
	if isExactPart(s.Name()) {
		return nil, errExact
	}
	r, err := lines.OpenText(s)
	if err != nil {
		return nil, err
	}
	return any(r).(spec.Reader[T]), nil
}
