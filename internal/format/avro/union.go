package avro

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/twmb/avro"

	"github.com/sluice/sluice/internal/value"
)

// union lets a branch that does not fit spoil only the records that take it,
// unless null is the best that any could give.
func (pl *planner) union(p *plan) error {
	var faults []error
	var values []*avro.SchemaNode
	for i := range p.schema.Branches {
		if n := &p.schema.Branches[i]; n.Type != "null" {
			values = append(values, pl.definition(n))
		}
	}
	fields := branchFields(values, p.to)
	for i := range p.schema.Branches {
		n := pl.definition(&p.schema.Branches[i])
		branch, fault := pl.branch(n, p.to, values, fields)
		if fault != nil && n.Type != "null" {
			faults = append(faults, fault)
		}
		p.parts = append(p.parts, part{plan: branch})
	}
	if len(values) > 0 && len(faults) == len(values) {
		return faults[0]
	}
	return nil
}

func (pl *planner) branch(n *avro.SchemaNode, t *value.Type, values []*avro.SchemaNode, fields map[*avro.SchemaNode]*value.Field) (*plan, error) {
	if t == nil || len(values) < 2 || n.Type == "null" {
		return pl.plan(n, t)
	}
	p := &plan{wire: wires[n.Type], schema: n, to: t.Pointee()}
	if t.Kind == value.Pointer {
		p.pointer = t
	}
	isString := func(n *avro.SchemaNode) bool { return n.Type == "string" }
	switch f := fields[n]; {
	case f != nil: // as if the branch were the only field of a record
		inner, err := pl.plan(n, f.Type)
		p.wire, p.parts = wireRecord, []part{{inner, f.Offset, f.Name}}
		return p, err
	case fields != nil || p.wire == wireRecord && p.to.Kind == value.Struct && len(n.Fields) > 0 && !sharesField(n, p.to):
		err := fmt.Errorf("the union's %s has no place in %s; give that a pointer field for each branch, named after it", branchName(n), p.to.Go)
		return pl.misfit(n, err), err
	case p.to.Kind == value.String && p.wire <= wireDouble && n.LogicalType == "" && slices.ContainsFunc(values, isString):
		p.wire, p.elem = wireSpelt, &plan{wire: p.wire, schema: n, to: natural[n.Type]}
		return p, nil
	}
	return pl.plan(n, t)
}

func sharesField(n *avro.SchemaNode, t *value.Type) bool {
	return slices.ContainsFunc(t.Fields, func(f value.Field) bool {
		return slices.ContainsFunc(n.Fields, func(w avro.SchemaField) bool { return answersTo(&f, w.Name) })
	})
}

func answersTo(f *value.Field, name string) bool {
	return slices.ContainsFunc(f.Names(), func(own string) bool { return f.Matches(own, name) > value.NoMatch })
}

// branchFields pairs branches with the fields of t that are named after them, or as Spark
// names them. It gives nil unless every field can be nil and has a branch of its own.
func branchFields(branches []*avro.SchemaNode, t *value.Type) map[*avro.SchemaNode]*value.Field {
	if t == nil || len(t.Pointee().Fields) == 0 {
		return nil
	}
	fields := map[*avro.SchemaNode]*value.Field{}
	for i := range t.Pointee().Fields {
		f, before := &t.Pointee().Fields[i], len(fields)
		for j, n := range branches {
			if answersTo(f, branchName(n)) || answersTo(f, fmt.Sprint("member", j)) {
				fields[n] = f
			}
		}
		if !f.Type.Nilable || len(fields) != before+1 {
			return nil
		}
	}
	return fields
}

func branchName(n *avro.SchemaNode) string {
	if n.Name == "" {
		return n.Type
	}
	return n.Name[strings.LastIndexByte(n.Name, '.')+1:]
}

// natural are the Go types that hold Avro's booleans and numbers as they are.
var natural = map[string]*value.Type{
	"boolean": typeOf[bool](), "int": typeOf[int64](), "long": typeOf[int64](), "float": typeOf[float32](), "double": typeOf[float64](),
}

func typeOf[T any]() *value.Type {
	tree, _ := value.Describe(reflect.TypeFor[T](), value.Rules{View: value.Scalar})
	return tree.Root
}
