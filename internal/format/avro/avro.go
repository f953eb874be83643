// Package avro reads and writes Avro object container files.
//
// Schemas are parsed, and files framed for writing, by github.com/twmb/avro. The
// records are coded here, because that library takes null for 0, matches names in
// one letter case only and reads a file only from its start.
package avro

import (
	"reflect"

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
