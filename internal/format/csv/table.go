// Package csv reads and writes structs as rows of separated text. A record is
// passed as a pointer to the struct that its [Table] was made for.
package csv

import (
	"fmt"
	"reflect"

	"github.com/sluice/sluice/internal/value"
	"github.com/sluice/sluice/internal/value/cell"
)

// Table is a struct seen as columns. It is safe for concurrent use.
type Table struct {
	Options
	record reflect.Type
	fields []field
}

type field struct {
	value.Field
	typ cell.Type
}

// NewTable finds the columns of the struct t.
func NewTable(t reflect.Type, o Options) (*Table, error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	all, err := value.Columns(t, "csv")
	if err != nil {
		return nil, err
	}
	if len(all) == 0 {
		return nil, fmt.Errorf("%s has no exported field to be a column", t)
	}
	table := &Table{Options: o, record: t}
	for _, f := range all {
		typ, err := cell.Of(f.Go, f.Tags(), o.Layout)
		if err != nil {
			return nil, fmt.Errorf("%s.%s: %w; leave it out with the tag `csv:\"-\"`", t, f.Path, err)
		}
		table.fields = append(table.fields, field{f, typ})
	}
	return table, nil
}

// each returns the first error that check finds in a field's type.
func (t *Table) each(check func(cell.Type) error) error {
	for _, f := range t.fields {
		if err := check(f.typ); err != nil {
			return fmt.Errorf("%s.%s: %w", t.record, f.Path, err)
		}
	}
	return nil
}

// style is how a column spells its cells, given the clues in the first rows of
// that column and of the whole file.
func (t *Table) style(sep string, own, all value.Clues) value.Style {
	style := value.Style{Decimal: byte(t.Decimal)}
	shown := func(about value.Clues) value.Clues {
		if own&about != 0 {
			return own & about
		}
		return all & about
	}
	if order := shown(value.Orders); order != value.Orders {
		style.Order = order
	}
	switch marks := shown(value.Marks); {
	case style.Decimal != 0:
	case marks == value.Point:
		style.Decimal = '.'
	case marks == value.Comma && sep != ",":
		style.Decimal = ','
	// Between commas, one "4,5" is too little to make thousands of every 1.234.
	case marks == value.Comma:
		style.Likely = ','
	case marks == 0 && sep != ";", sep == ",":
		style.Likely = '.'
	}
	return style
}
