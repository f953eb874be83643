// Package avrofile reads and writes Avro object container files.
//
// Schemas are parsed, and files framed for writing, by github.com/twmb/avro. The
// records are coded here, because that library takes null for 0, matches names in
// one letter case only and reads a file only from its start.
package avrofile

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/twmb/avro"

	"github.com/sluice/sluice/internal/value/shape"
)

// Codec is the Avro form of T. It is safe for concurrent use.
type Codec[T any] struct {
	tree   *shape.Tree
	schema *avro.Schema // for writing
}

// For returns the codec of T, or says why Avro cannot hold a T.
func For[T any]() (Codec[T], error) {
	tree, err := shape.Of(reflect.TypeFor[T](), "avro", shape.Text, shape.Binary, shape.JSON)
	if err != nil {
		return Codec[T]{}, err
	}
	schema, err := infer(tree)
	return Codec[T]{tree, schema}, err
}

// options is what follows the name in a field's tag.
type options struct {
	aliases    []string
	fallback   string
	hasDefault bool
	unit       unit // of the times in the field, when it is written
}

func optionsOf(f *shape.Field) (options, error) {
	o := options{unit: defaultUnit}
	for i, option := range f.Options {
		switch name, value, assigns := strings.Cut(option, "="); {
		case assigns && name == "alias":
			o.aliases = append(o.aliases, value)
		case assigns && name == "default": // last, since it may hold commas
			o.fallback, o.hasDefault = strings.Join(slices.Concat([]string{value}, f.Options[i+1:]), ","), true
			t := f.Shape.Pointee()
			if err := t.Parse(t.New(), o.fallback); err != nil {
				return o, fmt.Errorf("the default: %w", err)
			}
			return o, nil
		case option == "date" || strings.HasPrefix(option, "timestamp-") && units[option].nanos > 0:
			o.unit = units[option]
		default:
			return o, fmt.Errorf("unknown tag option %q; there are alias=, default=, date and timestamp-millis, -micros and -nanos", option)
		}
	}
	return o, nil
}
