package column

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"
)

// maxDepth keeps levels within a byte. A list takes two levels.
const maxDepth = 250

// Logical is what a node's values mean.
type Logical uint8

// The logical types. One that changes nothing in how values are read is Plain.
const (
	Plain Logical = iota
	String
	Unsigned
	Decimal
	Date
	TimeOfDay
	Duration // by the Arrow schema
	Timestamp
	UUID
	Float16
	Null // has no values
	List
	Map
)

// Node is a column, or a group of nodes.
type Node struct {
	Name     string
	Parent   *Node
	Children []*Node
	Optional bool
	Repeated bool
	Def, Rep int32 // the definition and repetition levels of a value that is there
	Logical  Logical

	// Of a column:
	Column           int // counts from 0; -1 for a group
	Type             format.Type
	Width            int // in bytes, if all values have the same
	Precision, Scale int
	Unit             time.Duration
}

// Schema is the tree of a file's nodes.
type Schema struct {
	Root     *Node
	Columns  []*Node
	elements []format.SchemaElement
}

// NewSchema makes the tree from a list in which each group precedes its children.
func NewSchema(elements []format.SchemaElement) (s *Schema, err error) {
	s = &Schema{elements: elements}
	if s.Root, err = s.node(&elements, nil, 0); err == nil && len(elements) > 0 {
		err = errors.New("the schema has elements outside its root")
	}
	return s, err
}

func (s *Schema) node(rest *[]format.SchemaElement, parent *Node, depth int) (*Node, error) {
	if len(*rest) == 0 {
		return nil, errors.New("the schema is incomplete")
	} else if depth > maxDepth {
		return nil, fmt.Errorf("the schema is nested deeper than the limit of %d levels", maxDepth)
	}
	e := &(*rest)[0]
	*rest = (*rest)[1:]
	n := &Node{Name: e.Name, Parent: parent, Column: -1}
	if parent != nil {
		n.Optional, n.Repeated = e.RepetitionType.V == format.Optional, e.RepetitionType.V == format.Repeated
		if n.Def, n.Rep = parent.Def, parent.Rep; n.Optional {
			n.Def++
		} else if n.Repeated {
			n.Def, n.Rep = n.Def+1, n.Rep+1
		}
		n.annotate(e)
	}
	if parent != nil && e.NumChildren.V == 0 && e.Type.Valid {
		n.Column, n.Type = len(s.Columns), e.Type.V
		s.Columns = append(s.Columns, n)
		return n, n.measure(int(e.TypeLength.V))
	}
	for range e.NumChildren.V {
		child, err := s.node(rest, n, depth+1)
		if err != nil {
			return nil, err
		}
		n.Children = append(n.Children, child)
	}
	return n, nil
}

// annotate takes the logical type, or else the converted type of older files.
func (n *Node) annotate(e *format.SchemaElement) {
	n.Precision, n.Scale = int(e.Precision.V), int(e.Scale.V)
	switch t := e.LogicalType.Value.(type) {
	case *format.StringType, *format.EnumType, *format.JsonType:
		n.Logical = String
	case *format.IntType:
		if !t.IsSigned {
			n.Logical = Unsigned
		}
	case *format.DecimalType:
		n.Logical, n.Precision, n.Scale = Decimal, int(t.Precision), int(t.Scale)
	case *format.DateType:
		n.Logical, n.Unit = Date, 24*time.Hour
	case *format.TimeType:
		n.Logical, n.Unit = TimeOfDay, duration(t.Unit)
	case *format.TimestampType:
		n.Logical, n.Unit = Timestamp, duration(t.Unit)
	case *format.UUIDType:
		n.Logical = UUID
	case *format.Float16Type:
		n.Logical = Float16
	case *format.NullType:
		n.Logical = Null
	case *format.ListType:
		n.Logical = List
	case *format.MapType:
		n.Logical = Map
	default:
		if e.ConvertedType.Valid {
			n.convert(e.ConvertedType.V)
		}
	}
}

func duration(u format.TimeUnit) time.Duration {
	if u.Value == nil {
		return 0
	}
	return u.Value.Duration()
}

func (n *Node) convert(t deprecated.ConvertedType) {
	switch t {
	case deprecated.UTF8, deprecated.Enum, deprecated.Json:
		n.Logical = String
	case deprecated.Uint8, deprecated.Uint16, deprecated.Uint32, deprecated.Uint64:
		n.Logical = Unsigned
	case deprecated.Decimal:
		n.Logical = Decimal
	case deprecated.Date:
		n.Logical, n.Unit = Date, 24*time.Hour
	case deprecated.TimeMillis:
		n.Logical, n.Unit = TimeOfDay, time.Millisecond
	case deprecated.TimeMicros:
		n.Logical, n.Unit = TimeOfDay, time.Microsecond
	case deprecated.TimestampMillis:
		n.Logical, n.Unit = Timestamp, time.Millisecond
	case deprecated.TimestampMicros:
		n.Logical, n.Unit = Timestamp, time.Microsecond
	case deprecated.List:
		n.Logical = List
	case deprecated.Map:
		n.Logical = Map
	case deprecated.MapKeyValue: // belongs inside a map, but some writers put it on the map
		if !n.Repeated {
			n.Logical = Map
		}
	}
}

func (n *Node) measure(length int) error {
	switch n.Type {
	case format.Boolean, format.ByteArray:
	case format.Int32, format.Float:
		n.Width = 4
	case format.Int64, format.Double:
		n.Width = 8
	case format.Int96:
		n.Width = 12
	case format.FixedLenByteArray:
		if n.Width = length; length <= 0 || length > MaxPage {
			return fmt.Errorf("the values of column %s have %d bytes", n.Path(), length)
		}
	default:
		return fmt.Errorf("column %s has the unknown type %d", n.Path(), n.Type)
	}
	return nil
}

// IsBytes reports whether the column's values are strings, rather than words.
func (n *Node) IsBytes() bool { return n.Type == format.Int96 || n.Type >= format.ByteArray }

// Path is the names from the root down to n, with dots between.
func (n *Node) Path() string { return strings.Join(n.names(), ".") }

func (n *Node) names() []string {
	if n.Parent == nil {
		return nil
	}
	return append(n.Parent.names(), n.Name)
}

var logicalNames = [...]string{
	String: "string", Unsigned: "unsigned integer", Date: "date", TimeOfDay: "time of day", Timestamp: "timestamp",
	Duration: "duration", UUID: "UUID", Float16: "float16", Null: "null", List: "list", Map: "map",
}

// TypeName names the node's type, for messages.
func (n *Node) TypeName() string {
	switch {
	case n.Logical == Decimal:
		return fmt.Sprintf("decimal(%d,%d)", n.Precision, n.Scale)
	case n.Logical != Plain:
		return logicalNames[n.Logical]
	case n.Column < 0:
		return "struct"
	case n.Type == format.Int96:
		return "INT96 timestamp"
	case n.Type == format.FixedLenByteArray:
		return fmt.Sprintf("array of %d bytes", n.Width)
	}
	return strings.ReplaceAll(strings.ToLower(n.Type.String()), "_", " ")
}
