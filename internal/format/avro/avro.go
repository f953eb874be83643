// Package avro reads and writes Avro object container files.
//
// Schemas are parsed, and files framed for writing, by github.com/twmb/avro. The
// records are coded here, because that library takes null for 0, matches names in
// one letter case only and reads a file only from its start.
package avro

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/twmb/avro"

	"github.com/sluice/sluice/internal/value"
)

// Codec is the Avro form of T. It is safe for concurrent use.
type Codec[T any] struct {
	tree   *value.Tree
	schema *avro.Schema // for writing
}

// For returns the codec of T, or says why Avro cannot hold a T.
func For[T any]() (Codec[T], error) {
	tree, err := value.Describe(reflect.TypeFor[T](), value.Rules{
		View: value.Record, Tag: "avro", Marshalers: []*value.Marshaler{value.ViaText, value.ViaBinary, value.ViaJSON},
	})
	if err != nil {
		return Codec[T]{}, err
	}
	schema, err := infer(tree)
	return Codec[T]{tree, schema}, err
}

// unitOf checks the options in a field's tag, and gives the unit that its times are written in.
func unitOf(f *value.Field) (unit, error) {
	u := defaultUnit
	options, text, hasDefault := f.Default()
	for _, option := range options {
		if option == "date" || strings.HasPrefix(option, "timestamp-") && units[option].nanos > 0 {
			u = units[option]
		} else if !strings.HasPrefix(option, "alias=") {
			return u, fmt.Errorf("unknown tag option %q; there are alias=, default=, date and timestamp-millis, -micros and -nanos", option)
		}
	}
	if u != defaultUnit && f.Tags().Layout != "" {
		return u, fmt.Errorf("it has both the option %s and a `time` tag; keep one", u.name)
	}
	if t := f.Type.Pointee(); hasDefault {
		if err := t.Misfit(text, t.Parse(t.New(), text)); err != nil {
			return u, fmt.Errorf("the default: %w", err)
		}
	}
	return u, nil
}
