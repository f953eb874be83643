package codec

import (
	"errors"
	"fmt"
	"reflect"
	"time"
)

// A kind is a way of encoding. The order matters: numbers, then other scalars, then the rest.
type kind uint8

const (
	kRefused kind = iota
	kNone         // takes no memory
	kBool
	kInt
	kUint
	kFloat
	kString
	kTime
	kByteArray
	kBytes
	kMarshaler
	kStruct
	kArray
	kSlice
	kMap
	kPointer

	kMemory  // packed only: a run of bytes copied as it is
	kPadding // packed only: a run of zeros
	kVarint  // packed only: an integer of a key, without its leading zeros
)

// A node describes a type as one role sees it. The nodes of a recursive type form a cycle.
type node struct {
	typ       reflect.Type
	kind      kind
	size      uintptr
	fields    []field
	key, elem *node
	count     int        // of an array
	marshaler *marshaler // of a kMarshaler
	marshals  bool       // the type has a marshaler, whether or not the role uses it
	nilable   bool       // its first word is nil if it is
	why       string     // of a kRefused

	layout           // for the Value role
	members []member // of a struct, for the output role
}

type field struct {
	reflect.StructField
	*node
}

// A describer makes each type's node once.
type describer struct {
	role  Role
	nodes map[reflect.Type]*node
}

// describe returns the node of t, or an error that lists what the role cannot take.
func describe(t reflect.Type, role Role) (*node, error) {
	d := describer{role, map[reflect.Type]*node{}}
	root := d.node(t)
	if err := d.check(root); err != nil {
		return nil, err
	}
	for _, n := range d.nodes {
		switch role {
		case Value:
			n.layOut()
		case output:
			n.nameMembers()
		}
	}
	return root, nil
}

func (d *describer) ordered() bool { return d.role == Key || d.role == SortedValue }

var timeType = reflect.TypeFor[time.Time]()

func (d *describer) node(t reflect.Type) *node {
	if n := d.nodes[t]; n != nil {
		return n
	}
	n := &node{typ: t, size: t.Size()}
	d.nodes[t] = n
	own := marshalerOf(t, d.role)
	n.marshals = own != nil
	switch {
	case n.size == 0:
		n.kind = kNone
	case own == nil || d.ordered():
		d.structure(n)
	case d.role == output && (own == viaBinary || own == viaGob):
		// People would rather read the fields than a binary encoding.
		if d.structure(n); d.check(n) == nil {
			break
		}
		n.fields, n.key, n.elem = nil, nil, nil
		fallthrough
	default:
		n.kind, n.marshaler, n.why = kMarshaler, own, ""
	}
	k := t.Kind()
	n.nilable = k == reflect.Pointer || k == reflect.Slice || k == reflect.Map
	return n
}

// structure describes n by what it is made of.
func (d *describer) structure(n *node) {
	t := n.typ
	switch k := t.Kind(); {
	case k == reflect.Bool:
		n.kind = kBool
	case reflect.Int <= k && k <= reflect.Int64:
		n.kind = kInt
	case reflect.Uint <= k && k <= reflect.Uintptr:
		n.kind = kUint
	case k == reflect.Float32 || k == reflect.Float64:
		n.kind = kFloat
	case k == reflect.String:
		n.kind = kString
	case k == reflect.Struct && t.ConvertibleTo(timeType):
		n.kind = kTime
	case k == reflect.Struct:
		d.structFields(n)
	case k == reflect.Array:
		n.kind, n.count, n.elem = kArray, t.Len(), d.node(t.Elem())
		if n.elem.isByte() {
			n.kind = kByteArray
		}
	case d.ordered():
		n.why = "has no order; use strings, numbers, bools, times, or structs and arrays of these"
	case k == reflect.Complex64:
		n.kind, n.count, n.elem = kArray, 2, d.node(reflect.TypeFor[float32]())
	case k == reflect.Complex128:
		n.kind, n.count, n.elem = kArray, 2, d.node(reflect.TypeFor[float64]())
	case k == reflect.Slice:
		n.kind = kSlice
		if n.elem = d.node(t.Elem()); n.elem.isByte() {
			n.kind = kBytes
		}
	case k == reflect.Map:
		n.kind = kMap
		n.key, n.elem = d.node(t.Key()), d.node(t.Elem())
	case k == reflect.Pointer:
		n.kind = kPointer
		n.elem = d.node(t.Elem())
	case k == reflect.Interface:
		n.why = "is an interface, so the reader cannot know what to build; use a concrete type"
	default:
		n.why = "means nothing in another process; remove it, or give the type that holds it MarshalBinary and UnmarshalBinary"
	}
}

func (n *node) isByte() bool { return n.kind == kUint && n.size == 1 }

func (d *describer) structFields(n *node) {
	if n.typ.PkgPath() == "unique" || n.typ == reflect.TypeFor[time.Location]() {
		n.why = "is known by its address, which another process does not share; send the value or name behind it"
		return
	}
	n.kind = kStruct
	for f := range n.typ.Fields() {
		// A Value keeps blank fields, so that whatever takes memory also takes room on the wire.
		if f.Type.Size() > 0 && (f.Name != "_" || d.role == Value) {
			n.fields = append(n.fields, field{f, d.node(f.Type)})
		}
	}
}

// check lists the faults under root, each under the nearest named struct that holds it.
func (d *describer) check(root *node) error {
	var faults []error
	seen := map[*node]bool{}
	var walk func(n *node, path string)
	walk = func(n *node, path string) {
		if n == nil || seen[n] {
			return
		}
		if why := d.refusal(n); why != "" {
			if path != n.typ.String() {
				path += ": " + n.typ.String()
			}
			faults = append(faults, fmt.Errorf("%s %s", path, why))
			return
		}
		if n.typ.Name() != "" {
			seen[n] = true
			if n.kind == kStruct {
				path = n.typ.String()
			} else {
				defer delete(seen, n)
			}
		}
		for _, f := range n.fields {
			if tag := f.Tag.Get("sort"); d.ordered() && tag != "" && tag != "asc" && tag != "desc" {
				faults = append(faults, fmt.Errorf(`%s.%s: unknown tag sort:%q; use sort:"desc", or no tag`, path, f.Name, tag))
			}
			walk(f.node, path+"."+f.Name)
		}
		walk(n.key, path)
		walk(n.elem, path)
	}
	walk(root, root.typ.String())
	return errors.Join(faults...)
}

// refusal says why n itself cannot be used, if it cannot.
func (d *describer) refusal(n *node) string {
	if d.ordered() && n.marshals && n.kind == kStruct && !n.orderable() {
		// Its private fields are not the user's to change.
		return "marshals itself, but has no order; use its text or number instead"
	}
	return n.why
}

func (n *node) orderable() bool {
	for _, f := range n.fields {
		if !f.orderable() {
			return false
		}
	}
	return n.kind != kRefused && (n.elem == nil || n.elem.orderable())
}
