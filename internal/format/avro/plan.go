package avro

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/twmb/avro"

	"github.com/sluice/sluice/internal/format/hive"
	"github.com/sluice/sluice/internal/value"
)

// wire is how a value is laid out in a file.
type wire uint8

const (
	wireNull wire = iota
	wireBoolean
	wireLong
	wireFloat
	wireDouble
	wireBytes
	wireFixed
	wireEnum
	wireUnion
	wireRecord
	wireArray
	wireMap
	wireSpelt  // a number or a boolean, in a union with string, that is read as text
	wireMisfit // a branch of a union that the Go type cannot hold
)

var wires = map[string]wire{
	"null": wireNull, "boolean": wireBoolean, "int": wireLong, "long": wireLong, "float": wireFloat, "double": wireDouble,
	"bytes": wireBytes, "string": wireBytes, "fixed": wireFixed, "enum": wireEnum, "union": wireUnion,
	"record": wireRecord, "error": wireRecord, "array": wireArray, "map": wireMap,
}

// plan says how to read one type of a file's schema into one Go type.
type plan struct {
	wire    wire
	schema  *avro.SchemaNode
	to      *value.Type // nil to pass the value over
	pointer *value.Type // the Pointer to allocate first, if any
	fault   error       // of a misfit
	unit    unit        // of a long that becomes a time or a duration
	decimal bool
	elem    *plan      // of an array or a map; of a misfit, the way to pass it over
	parts   []part     // of a record, in the file's order, or the branches of a union
	missing []fallback // of a record
}

type part struct {
	*plan
	offset uintptr
	name   string
}

// fallback is a field that the file lacks, and its folder or else the text of its default.
type fallback struct {
	*value.Field
	folder *hive.Column
	text   string
}

type planKey struct {
	schema    *avro.SchemaNode
	to        *value.Type
	stated    time.Duration
	outermost bool // it has folders, which the same record nested in itself has not
}

type planned struct {
	*plan
	err error
}

type planner struct {
	outermost  bool // whether the next record is the file's own
	named      map[string]*avro.SchemaNode
	plans      map[planKey]planned
	references []*avro.SchemaNode
	stated     time.Duration // by the tag of the field at hand
	folders    hive.Folders  // nil inside a record
}

// resolve plans the reading of a schema into t, or says why nothing could fit.
func resolve(schema *avro.Schema, t *value.Type, folders hive.Folders) (*plan, error) {
	pl := planner{named: map[string]*avro.SchemaNode{}, plans: map[planKey]planned{}}
	root := schema.Root()
	pl.define(root, "")
	for _, n := range pl.references {
		if pl.named[n.Type] == nil {
			return nil, fmt.Errorf("the schema uses the type %q where it is not defined", n.Type)
		}
	}
	if t.Pointee().Kind == value.Struct {
		pl.folders, pl.outermost = folders, root.Type == "record"
	}
	return pl.plan(root, t)
}

// define notes every named type, and gives each reference its full name.
func (pl *planner) define(n *avro.SchemaNode, namespace string) {
	w, builtin := wires[n.Type]
	switch {
	case !builtin || w == wireUnion && n.Branches == nil:
		if full := namespace + "." + n.Type; !strings.Contains(n.Type, ".") && (pl.named[full] != nil || pl.named["."+n.Type] == nil) {
			n.Type = full
		} else if !strings.Contains(n.Type, ".") {
			n.Type = "." + n.Type
		}
		pl.references = append(pl.references, n)
	case w == wireRecord || w == wireEnum || w == wireFixed:
		name := n.Name
		if namespace = n.Namespace; strings.Contains(name, ".") {
			dot := strings.LastIndexByte(name, '.')
			namespace, name = name[:dot], name[dot+1:]
		}
		pl.named[namespace+"."+name] = n
		for i := 0; w == wireRecord && i < len(n.Fields); i++ {
			pl.define(&n.Fields[i].Type, namespace)
		}
	case w == wireArray:
		pl.define(n.Items, namespace)
	case w == wireMap:
		pl.define(n.Values, namespace)
	case w == wireUnion:
		for i := range n.Branches {
			pl.define(&n.Branches[i], namespace)
		}
	}
}

// plan cannot fail for a nil t, which passes the value over.
func (pl *planner) plan(n *avro.SchemaNode, t *value.Type) (*plan, error) {
	n = pl.definition(n)
	key := planKey{n, t, pl.stated, len(pl.folders) > 0}
	if done, ok := pl.plans[key]; ok {
		return done.plan, done.err
	}
	p := &plan{wire: wires[n.Type], schema: n, to: t}
	pl.plans[key] = planned{plan: p} // first, for a record that contains itself
	err := pl.fill(p)
	if err != nil {
		// Others may refer to p already, so it becomes a fault of the records that reach it.
		*p = *pl.misfit(n, err)
	}
	pl.plans[key] = planned{p, err}
	return p, err
}

func (pl *planner) definition(n *avro.SchemaNode) *avro.SchemaNode {
	return cmp.Or(pl.named[n.Type], n)
}

// misfit plans to pass a value over, and to give its record the fault.
func (pl *planner) misfit(n *avro.SchemaNode, fault error) *plan {
	skip, _ := pl.plan(n, nil)
	return &plan{wire: wireMisfit, fault: fault, elem: skip}
}

func (pl *planner) fill(p *plan) (err error) {
	if p.wire == wireUnion {
		return pl.union(p)
	}
	if p.to != nil && p.to.Kind == value.Pointer && p.wire != wireNull {
		p.pointer, p.to = p.to, p.to.Elem
	}
	if p.to != nil && !p.fits() {
		return misfit(p.schema, p.to)
	}
	if err := pl.checkUnit(p); err != nil {
		return err
	}
	var elem *value.Type
	if p.to != nil {
		elem = p.to.Elem
	}
	switch p.wire {
	case wireRecord:
		err = pl.record(p)
	case wireArray:
		p.elem, err = pl.plan(p.schema.Items, elem)
	case wireMap:
		p.elem, err = pl.plan(p.schema.Values, elem)
	}
	return err
}

// checkUnit keeps counts of time in different units, from different files, out of one number.
func (pl *planner) checkUnit(p *plan) error {
	logical := p.schema.LogicalType
	switch u := units[logical]; {
	case p.to == nil || p.wire != wireLong || p.unit.nanos > 0 || !p.schema.OkLogicalType() || u.nanos == 0:
	case !u.instant:
		return fmt.Errorf("the file's %s would lose its unit in the type %s; use time.Duration", logical, p.to.Go)
	default:
		return p.to.CheckCount(time.Duration(u.nanos), pl.stated)
	}
	return nil
}

func misfit(n *avro.SchemaNode, t *value.Type) error {
	if n.Type == "null" {
		return fmt.Errorf("is null, which the type %s cannot hold; to allow that, use a pointer", t.Go)
	}
	err := fmt.Errorf("the file's %s does not fit the type %s", strings.TrimSpace(n.LogicalType+" "+n.Type), t.Go)
	switch {
	case wires[n.Type] == wireLong && n.LogicalType == "" && t.Kind == value.Time:
		return fmt.Errorf("%w; %s", err, value.NeedsUnit)
	case n.Type == "double":
		return fmt.Errorf("%w; use float64", err)
	}
	return err
}

// fits reports whether p.to can hold the file's type, and notes how.
func (p *plan) fits() bool {
	n, t := p.schema, p.to
	logical := ""
	if n.OkLogicalType() {
		logical = n.LogicalType
	}
	switch p.wire {
	case wireNull:
		return t.Nilable
	case wireBoolean:
		return t.Kind == value.Bool
	case wireLong:
		u := units[logical]
		if u.nanos == 0 && value.UnixUnit(t.Layout) != 0 {
			return true // a bare count, in the unit of the tag
		}
		if t.Kind == value.Time || u.nanos > 0 && t.Go == reflect.TypeFor[time.Duration]() {
			p.unit = u
			return u.nanos > 0 && u.instant == (t.Kind == value.Time)
		}
		return t.IsNumber() || t.IsDecimal() && u.nanos == 0
	case wireFloat, wireDouble:
		return t.Kind == value.Float && (p.wire == wireFloat || t.Size == 8)
	case wireBytes, wireFixed, wireEnum:
		switch {
		case t.Kind == value.Bytes || t.Kind == value.Binary:
			return true
		case logical == "decimal":
			p.decimal = true
			return t.TakesDecimal(n.Scale)
		case p.wire == wireFixed:
			return t.IsByteArray() && int(t.Size) == n.Size || t.Kind == value.String && logical == ""
		}
		return t.Kind >= value.String && t.Kind <= value.Decimal
	case wireRecord:
		return t.Kind == value.Struct
	case wireArray:
		return t.Kind == value.Slice || t.Kind == value.Array
	}
	return t.Kind == value.Map
}

func (pl *planner) record(p *plan) error {
	names := make([]string, len(p.schema.Fields))
	p.parts = make([]part, len(names))
	for i, w := range p.schema.Fields {
		names[i] = w.Name
	}
	folders, stated, outermost := pl.folders, pl.stated, pl.outermost
	pl.folders, pl.outermost = nil, false
	defer func() { pl.folders, pl.stated, pl.outermost = folders, stated, outermost }()
	for i := 0; p.to != nil && i < len(p.to.Fields); i++ {
		if err := pl.field(p, &p.to.Fields[i], names, folders); err != nil {
			return value.In(p.to.Fields[i].Name, err)
		}
	}
	if outermost && p.to != nil && len(p.to.Fields) > 0 && !slices.ContainsFunc(p.parts, func(f part) bool { return f.plan != nil }) &&
		!slices.ContainsFunc(p.missing, func(f fallback) bool { return f.folder != nil }) {
		return value.NoneFound(p.to, names)
	}
	for i, name := range names {
		if p.parts[i].plan == nil {
			skip, _ := pl.plan(&p.schema.Fields[i].Type, nil)
			p.parts[i] = part{plan: skip, name: name}
		}
	}
	return nil
}

func (pl *planner) field(p *plan, f *value.Field, names []string, folders hive.Folders) error {
	switch i, folder, err := folders.Find(f, names); {
	case err != nil:
		return err
	case i < 0:
		if _, text, ok := f.Default(); ok || folder != nil {
			p.missing = append(p.missing, fallback{f, folder, text})
		}
		return nil
	case p.parts[i].plan != nil:
		return fmt.Errorf("the file's %s would fill another field as well", names[i])
	default:
		pl.stated = f.StatedUnit()
		found, err := pl.plan(&p.schema.Fields[i].Type, f.Type)
		p.parts[i] = part{found, f.Offset, names[i]}
		return err
	}
}
