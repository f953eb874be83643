// Package hive fills the fields that a file has no column for from the name=value
// folders in its path, as Hive, Spark and DuckDB do.
package hive

import (
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"
	"unsafe"

	spec "github.com/sluice/sluice/internal/spec"
	"github.com/sluice/sluice/internal/value"
	"github.com/sluice/sluice/internal/value/cell"
)

// null is the value of the folder for records that have none.
const null = "__HIVE_DEFAULT_PARTITION__"

// Folders are the name=value folders of one file, the innermost first, still escaped.
type Folders []string

// Of gives the folders in the full path of the file of s.
func Of(s spec.Split) Folders {
	elements := strings.Split(spec.PathOf(s), "/")
	folders := slices.DeleteFunc(elements[:len(elements)-1], func(e string) bool { return strings.IndexByte(e, '=') < 1 })
	slices.Reverse(folders)
	return folders
}

// Find is [value.Field.Find] for a field of the record itself. Where the file lacks the
// field and a folder has it, it gives -1 and that folder's column.
func (folders Folders) Find(f *value.Field, names []string) (at int, folder *Column, err error) {
	if at, err = f.Find(names); at < 0 {
		if folder = folders.Column(f); folder != nil {
			err = nil
		}
	}
	return at, folder, err
}

// Column is the value that a folder gives one field. It is for one goroutine.
type Column struct {
	field  value.Field
	text   string
	null   bool
	parser cell.Parser
	parsed unsafe.Pointer // the value, if records can share it
	err    error
}

// Column finds the folder for a field of the record, by its name or an alias. It gives
// nil if there is none. Ask only for a field that the file lacks, and before its default.
func (folders Folders) Column(f *value.Field) *Column {
	for _, folder := range folders {
		name, text, _ := strings.Cut(folder, "=")
		if name = unescape(name); slices.ContainsFunc(f.Names(), func(want string) bool { return f.Matches(want, name) > value.NoMatch }) {
			c := &Column{field: *f, text: unescape(text), null: text == null}
			if err := c.prepare(); err != nil {
				c.err = value.In(f.Name, fmt.Errorf("the folder %s: %w", folder, err))
			}
			return c
		}
	}
	return nil
}

func (c *Column) prepare() error {
	t, err := cell.Of(c.field.Go, c.field.Tags(), "")
	switch {
	case err != nil:
		return err
	case c.null && !t.Pointer && !t.Nilable:
		return fmt.Errorf("is null, which the type %s cannot hold; to allow that, use a pointer", t.Go)
	case c.null:
		return nil
	}
	c.parser = t.NewParser(value.Style{Decimal: '.'})
	var p unsafe.Pointer
	if t.Pointer {
		p = unsafe.Pointer(new(unsafe.Pointer))
	} else if p = t.New(); t.Kind <= value.Time {
		c.parsed = p
	}
	return t.Misfit(c.text, c.parser.Parse(c.text, true, p))
}

// Fill sets the field, which must be zero, in the record at rec. If the field cannot hold
// the folder's value, the error names both, and the caller makes it a bad record.
func (c *Column) Fill(rec unsafe.Pointer) error {
	switch p := unsafe.Add(rec, c.field.Offset); {
	case c.err != nil || c.null:
		return c.err
	case c.parsed == nil: // a mapper may change what a pointer or a slice leads to
		return c.parser.Parse(c.text, true, p)
	case c.parser.Kind == value.String:
		*(*string)(p) = *(*string)(c.parsed)
	case c.parser.Kind == value.Time:
		*(*time.Time)(p) = *(*time.Time)(c.parsed)
	default:
		value.Store(p, c.parser.Size, value.Load(c.parsed, c.parser.Size))
	}
	return nil
}

// unescape decodes each %XX. As in Hive, any other % and a + stand for themselves.
func unescape(s string) string {
	var b []byte
	for i := 0; i < len(s); i++ {
		if s[i] == '%' && i+2 < len(s) {
			if decoded, err := hex.AppendDecode(b, []byte(s[i+1:i+3])); err == nil {
				b, i = decoded, i+2
				continue
			}
		}
		b = append(b, s[i])
	}
	return string(b)
}
