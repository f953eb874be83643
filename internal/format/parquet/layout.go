package parquet

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"time"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/sluice/sluice/internal/value"
)

// layout is how a record is written.
type layout struct {
	root     slot
	elements []format.SchemaElement
	columns  int
	loss     error // why it cannot be, though it can be read
}

// slot is how one Go value is written.
type slot struct {
	t           *value.Type // never a Pointer
	name        string
	offset      uintptr
	pointer     bool
	optional    bool
	def, rep    int32 // the levels at which it is there
	first, last int   // the range of its columns
	form        form
	unit        time.Duration // of a time
	width       int           // of a long decimal
	parts       []slot        // the fields of a struct, the element of a list, or a map's key and value
}

type form uint8

const (
	asBits form = iota
	asSigned
	asString
	asCount
	asDecimal
	asFixed
	asText  // by the type's own text
	asBytes // the same, but not UTF-8
	asStruct
	asList
	asMap
)

// infer makes the schema of a struct.
func infer(root *value.Type) (*layout, error) {
	l := &layout{root: slot{name: "schema"}}
	return l, l.add(&l.root, root, nil)
}

// add describes t in s, whose levels are so far those of its parent.
func (l *layout) add(s *slot, t *value.Type, outer []*value.Type) error {
	if slices.Contains(outer, t) {
		return fmt.Errorf("the type %s contains itself, which a Parquet schema cannot", t.Go)
	} else if outer = append(outer, t); len(outer) > value.MaxDepth {
		return value.DepthError(value.MaxDepth)
	}
	s.t, s.pointer, s.optional, s.first = t.Pointee(), t.Kind == value.Pointer, t.Nilable, l.columns
	defer func() { s.last = l.columns }()
	e := format.SchemaElement{Name: s.name, RepetitionType: thrift.New(format.Required)}
	if s.optional {
		s.def, e.RepetitionType.V = s.def+1, format.Optional
	}
	switch t = s.t; {
	case t.Kind == value.Any:
		return fmt.Errorf("the type %s has no Parquet schema; use a concrete type", t.Go)
	case t.Kind == value.Struct:
		return l.addFields(s, e, outer)
	case t.Kind == value.Map:
		s.form = asMap
		annotate(&e, &format.MapType{}, deprecated.Map)
		return l.addRepeated(s, e, "key_value", []string{"key", "value"}, []*value.Type{t.Key, t.Elem}, outer)
	case t.Kind == value.Slice || t.Kind == value.Array && (!t.IsByteArray() || t.Len == 0):
		s.form = asList
		annotate(&e, &format.ListType{}, deprecated.List)
		return l.addRepeated(s, e, "list", []string{"element"}, []*value.Type{t.Elem}, outer)
	}
	e.Type = thrift.New(s.scalar(&e))
	l.elements, l.columns = append(l.elements, e), l.columns+1
	return nil
}

func (l *layout) addFields(s *slot, e format.SchemaElement, outer []*value.Type) error {
	fields := s.t.Fields
	if len(fields) == 0 {
		l.loss = fmt.Errorf("%s cannot be written: a struct in Parquet needs a field", s.t.Go)
	}
	s.form, s.parts, e.NumChildren = asStruct, make([]slot, len(fields)), thrift.New(int32(len(fields)))
	l.elements = append(l.elements, e)
	for i := range fields {
		f := &fields[i]
		unit, err := f.TimeUnit()
		if s.parts[i] = (slot{name: f.Name, offset: f.Offset, def: s.def, rep: s.rep, unit: unit}); err == nil {
			err = l.add(&s.parts[i], f.Type, outer)
		}
		if err != nil {
			return fmt.Errorf("%s.%s: %w", s.t.Go, f.Path, err)
		}
	}
	return nil
}

func (l *layout) addRepeated(s *slot, e format.SchemaElement, group string, names []string, types, outer []*value.Type) error {
	e.NumChildren = thrift.New[int32](1)
	l.elements = append(l.elements, e, format.SchemaElement{
		Name: group, RepetitionType: thrift.New(format.Repeated), NumChildren: thrift.New(int32(len(names))),
	})
	s.parts = make([]slot, len(names))
	for i, name := range names {
		s.parts[i] = slot{name: name, def: s.def + 1, rep: s.rep + 1, unit: s.unit}
		if err := l.add(&s.parts[i], types[i], outer); err != nil {
			return err
		}
	}
	if key := &s.parts[0]; s.form == asMap && key.optional {
		l.loss = fmt.Errorf("%s cannot be written: its keys can be nil", s.t.Go)
	}
	return nil
}

// annotate gives the logical type, and its older form for older readers.
func annotate(e *format.SchemaElement, logical format.LogicalTypeValue, converted deprecated.ConvertedType) {
	e.LogicalType.Value, e.ConvertedType = logical, thrift.New(converted)
}

// scalar chooses the form of a column, annotates e, and returns the physical type.
func (s *slot) scalar(e *format.SchemaElement) format.Type {
	switch t := s.t; t.Kind {
	case value.Bool:
		return format.Boolean
	case value.Int, value.Uint:
		return s.integer(e)
	case value.Float:
		if t.Size == 4 {
			return format.Float
		}
		return format.Double
	case value.Decimal:
		return s.decimal(e)
	case value.Array:
		s.form, e.TypeLength = asFixed, thrift.New(int32(t.Len))
		return format.FixedLenByteArray
	case value.Bytes, value.Binary:
		s.form = asBytes
		return format.ByteArray
	case value.String:
		s.form = asString
	default:
		if unix := value.UnixUnit(t.Layout); t.Kind == value.Time && (t.Layout == "" || unix != 0) {
			s.form, s.unit = asCount, cmp.Or(unix, s.unit)
			return s.count(e)
		}
		s.form = asText
	}
	annotate(e, &format.StringType{}, deprecated.UTF8)
	return format.ByteArray
}

func (s *slot) integer(e *format.SchemaElement) format.Type {
	size, narrowest := s.t.Size, deprecated.Uint8
	if s.t.Kind == value.Int {
		s.form, narrowest = asSigned, deprecated.Int8
	}
	if s.form != asSigned || size < 4 {
		annotate(e, &format.IntType{BitWidth: int8(8 * size), IsSigned: s.form == asSigned},
			narrowest+deprecated.ConvertedType(bits.TrailingZeros(uint(size))))
	}
	if size == 8 {
		return format.Int64
	}
	return format.Int32
}

// count leaves seconds as a bare number, since Parquet has no such unit.
func (s *slot) count(e *format.SchemaElement) format.Type {
	timestamp := func(unit format.TimeUnitValue) *format.TimestampType {
		return &format.TimestampType{IsAdjustedToUTC: true, Unit: format.TimeUnit{Value: unit}}
	}
	switch s.unit {
	case value.Day:
		annotate(e, &format.DateType{}, deprecated.Date)
		return format.Int32
	case time.Millisecond:
		annotate(e, timestamp(&format.MilliSeconds{}), deprecated.TimestampMillis)
	case time.Microsecond:
		annotate(e, timestamp(&format.MicroSeconds{}), deprecated.TimestampMicros)
	case time.Nanosecond:
		e.LogicalType.Value = timestamp(&format.NanoSeconds{})
	}
	return format.Int64
}

func (s *slot) decimal(e *format.SchemaElement) format.Type {
	precision, scale := int32(s.t.Precision), int32(s.t.Scale)
	annotate(e, &format.DecimalType{Precision: precision, Scale: scale}, deprecated.Decimal)
	switch s.form, e.Precision, e.Scale = asDecimal, thrift.New(precision), thrift.New(scale); {
	case precision <= 9:
		return format.Int32
	case precision <= 18:
		return format.Int64
	}
	s.width = int(math.Ceil((float64(precision)*math.Log2(10) + 1) / 8)) // with a bit for the sign
	e.TypeLength = thrift.New(int32(s.width))
	return format.FixedLenByteArray
}
