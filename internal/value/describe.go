package value

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"
)

// Describe returns the tree of g, or an error that names every part of g that the rules cannot take.
func Describe(g reflect.Type, rules Rules) (*Tree, error) {
	d := describer{&Tree{Rules: rules}, map[variant]*Type{}}
	d.Root = d.add(g, rules.Tags)
	return d.Tree, d.check(d.Root)
}

type describer struct {
	*Tree
	seen map[variant]*Type
}

type variant struct {
	reflect.Type
	Tags
}

func (d describer) add(g reflect.Type, tags Tags) *Type {
	if t := d.seen[variant{g, tags}]; t != nil {
		return t
	}
	k := g.Kind()
	t := &Type{Go: g, Size: g.Size(), ID: len(d.Types), Tags: tags, rules: &d.Rules}
	t.Nilable = k == reflect.Pointer || k == reflect.Slice || k == reflect.Map || k == reflect.Interface
	d.seen[variant{g, tags}], d.Types = t, append(d.Types, t)

	own := d.marshalerOf(g)
	switch t.Marshals = own != nil; {
	case t.Size == 0 && d.View >= Printed:
		t.Kind = Empty
	case own == nil || d.View == Ordered:
		d.structure(t)
	case own.kind == Binary && d.View == Printed:
		// People would rather read the fields than a binary encoding.
		if d.structure(t); d.check(t) != nil {
			t.Fields, t.Parts, t.Key, t.Elem, t.refusal = nil, nil, nil, nil, nil
			t.use(own)
		}
	default:
		t.use(own)
	}
	t.findHolder()
	if t.Layout != "" && (t.Kind < Pointer || t.Kind > Map) {
		t.checkLayout()
	}
	if d.View == Standard && t.needsLibrary() {
		t.use(viaLibrary)
	}
	return t
}

func (t *Type) refuse(why string) { t.refusal = fmt.Errorf("%s %s", t.Go, why) }

// structure describes t by what it is made of.
func (d describer) structure(t *Type) {
	g, whole := t.Go, d.View >= Printed
	switch k := g.Kind(); {
	case k == reflect.Bool:
		t.Kind = Bool
	case reflect.Int <= k && k <= reflect.Int64:
		t.Kind = Int
	case reflect.Uint <= k && k <= reflect.Uintptr:
		t.Kind = Uint
	case k == reflect.Float32 || k == reflect.Float64:
		t.Kind = Float
	case k == reflect.String:
		t.Kind = String
	case isTime(g):
		t.Kind = Time
	case d.View == Ordered && k != reflect.Struct && k != reflect.Array:
		t.refuse("has no order; use strings, numbers, bools, times, or structs and arrays of these")
	case k == reflect.Slice && d.isByte(g.Elem()):
		t.Kind, t.Elem = Bytes, d.add(g.Elem(), Tags{})
	case k == reflect.Array && whole && d.isByte(g.Elem()):
		t.Kind = ByteArray
	case k == reflect.Pointer && (d.View >= Standard || g.Elem().Kind() != reflect.Pointer):
		t.Kind = Pointer
		t.Elem = d.add(g.Elem(), t.Tags)
	case k == reflect.Struct || k == reflect.Slice || k == reflect.Array || k == reflect.Map:
		d.container(t)
	case k == reflect.Interface && g.NumMethod() == 0 && (d.View == Record || d.View == Standard):
		if t.Kind = Any; d.View == Standard {
			t.loss = fmt.Errorf("the type %s cannot be read back from JSON", g)
		}
	case !whole:
		t.refuse("is not supported")
	case k == reflect.Complex64:
		t.Kind, t.Len, t.Elem = Array, 2, d.add(reflect.TypeFor[float32](), Tags{})
	case k == reflect.Complex128:
		t.Kind, t.Len, t.Elem = Array, 2, d.add(reflect.TypeFor[float64](), Tags{})
	case k == reflect.Interface:
		t.refuse("is an interface, so the reader cannot know what to build; use a concrete type")
	default:
		t.refuse("means nothing in another process; remove it, or give the type that holds it MarshalBinary and UnmarshalBinary")
	}
}

func (d describer) isByte(g reflect.Type) bool {
	named := d.View == Ordered || d.View >= Standard && d.marshalerOf(g) == nil
	return g == reflect.TypeFor[byte]() || named && g.Kind() == reflect.Uint8
}

var containers = map[reflect.Kind]Kind{reflect.Struct: Struct, reflect.Slice: Slice, reflect.Array: Array, reflect.Map: Map}

func (d describer) container(t *Type) {
	g := t.Go
	switch t.Kind = containers[g.Kind()]; {
	case d.View == Scalar:
		return
	case d.View >= Printed && (g.PkgPath() == "unique" || g == reflect.TypeFor[time.Location]()):
		t.refuse("is known by its address, which another process does not share; send the value or name behind it")
		return
	case t.Kind == Struct:
		d.addFields(t)
		return
	case t.Kind == Array:
		t.Len = g.Len()
	case t.Kind == Map:
		if t.Key = d.add(g.Key(), Tags{}); d.View == Record && (t.Key.Kind == Float || t.Key.Kind > Text) {
			t.refusal = fmt.Errorf("the keys of %s cannot be written as text; use strings or integers", g)
		}
	}
	t.Elem = d.add(g.Elem(), t.Tags)
}

// check lists the faults under root, each under the nearest named struct that holds it.
func (d describer) check(root *Type) error {
	var faults []error
	seen := map[*Type]bool{}
	var walk func(t *Type, path string)
	walk = func(t *Type, path string) {
		if t == nil || seen[t] {
			return
		}
		if d.View == Ordered && t.Marshals && t.Kind == Struct && !t.orderable() {
			t.refuse("marshals itself, but has no order; use its text or number instead") // its fields are not the user's to change
		}
		if err := t.refusal; err != nil {
			if path != t.Go.String() {
				err = fmt.Errorf("%s: %w", path, err)
			}
			faults = append(faults, err)
			return
		}
		if t.Go.Name() != "" {
			if seen[t] = true; t.Go.Kind() == reflect.Struct {
				path = t.Go.String()
			} else {
				defer delete(seen, t)
			}
		}
		fields := t.Parts
		if d.View < Printed {
			fields = t.Fields
		}
		for _, f := range fields {
			if tag := f.Tag.Get("sort"); d.View == Ordered && tag != "" && tag != "asc" && tag != "desc" && tag != "-" {
				faults = append(faults, fmt.Errorf(`%s.%s: unknown tag sort:%q; use sort:"desc", sort:"-", or no tag`, path, f.Path, tag))
			}
			walk(f.Type, path+"."+f.Path)
		}
		walk(t.Key, path)
		walk(t.Elem, path)
	}
	walk(root, root.Go.String())
	return errors.Join(faults...)
}

func (t *Type) orderable() bool {
	return t.refusal == nil && (t.Elem == nil || t.Elem.orderable()) &&
		!slices.ContainsFunc(t.Parts, func(f Field) bool { return !f.Type.orderable() })
}
