// Package parquet reads and writes Parquet files as Go structs.
//
// A reader matches the file's schema to the struct once (plan.go). Plain columns
// are then stored a batch at a time (batch.go), and nested ones a row at a time
// (row.go). Package column has everything below the level of a value.
package parquet

import (
	"fmt"
	"reflect"

	"github.com/sluice/sluice/internal/format/parquet/column"
	"github.com/sluice/sluice/internal/value"
)

// WriterMemory is about how many bytes a [Writer] holds.
const WriterMemory = column.WriterMemory

// Codec is the Parquet form of T. It is safe for concurrent use.
type Codec[T any] struct{ *codec }

type codec struct {
	tree    *value.Tree
	layout  *layout // for writing
	footers column.Footers
	buffers column.Buffers
}

// For returns the codec of T, or says why Parquet cannot hold a T.
func For[T any]() (Codec[T], error) {
	c, err := codecOf(reflect.TypeFor[T]())
	return Codec[T]{c}, err
}

func codecOf(g reflect.Type) (*codec, error) {
	tree, err := value.Describe(g, value.Rules{
		View: value.Record, Tag: "parquet", Marshalers: []*value.Marshaler{value.ViaText, value.ViaBinary, value.ViaJSON},
	})
	if err != nil {
		return nil, err
	}
	if tree.Root.Kind != value.Struct {
		return nil, fmt.Errorf("%s is not a struct; make one with a field for each column", g)
	}
	c := &codec{tree: tree}
	c.layout, err = infer(tree.Root)
	return c, err
}
