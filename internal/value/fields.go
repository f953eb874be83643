package value

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	spec "github.com/sluice/sluice/internal/spec"
)

// Field is a field of a struct.
type Field struct {
	Name    string // from the tag, or else the Go name
	Path    string // the Go selector, such as "Key.Year", for messages
	Go      reflect.Type
	Type    *Type    // nil in the result of [Columns]
	Offset  uintptr  // from the start of the outermost struct
	Options []string // what follows the name in the tag
	Tag     reflect.StructTag

	tagged bool  // Name is from the tag
	rival  Match // how well the name of another field fits Name
}

// Has reports whether the field's tag has the option.
func (f *Field) Has(option string) bool { return slices.Contains(f.Options, option) }

// Tags gives the field's tags that every format knows.
func (f *Field) Tags() Tags { return Tags{Layout: f.Tag.Get("time"), Digits: f.Tag.Get("decimal")} }

// Columns lists the columns of the struct g in order, named by the given tag key.
//
// Fields tagged "-" are left out. An embedded struct is flattened unless its tag names it.
// A mapreduce.Pair is its key's columns and then its value's; a key or value that is not a
// plain struct is the one column "key" or "value". mapreduce.None takes no column.
//
// It is an error to have two names that [Fold] alike, unless a tag tells them apart, an embedded
// pointer to a struct, which has no offset, or an unexported field, which would be lost in writing and zero in reading.
func Columns(g reflect.Type, tag string) ([]Field, error) {
	if g.Kind() != reflect.Struct {
		return nil, fmt.Errorf("%s is not a struct", g)
	}
	w := flattener{Rules: Rules{View: Record, Tag: tag}, inline: plain}
	w.add(Field{Go: g})
	switch a, b := rivals(w.fields); {
	case w.pointer != "":
		return nil, fmt.Errorf("%s: %s is an embedded pointer; embed the struct itself, or name it with a `%s:\"name\"` tag", g, w.pointer, tag)
	case a != nil:
		return nil, fmt.Errorf("%s: %s and %s are both named %q; rename one with a `%s:\"name\"` tag", g, a.Path, b.Path, b.Name, tag)
	}
	return w.fields, w.loss(g)
}

// addFields fills the Parts and the Fields of a Struct, as far as the view has them.
func (d describer) addFields(t *Type) {
	for sf := range t.Go.Fields() {
		// Exact keeps blank fields, so that whatever takes memory also takes room on the wire.
		if d.View >= Printed && sf.Type.Size() > 0 && (sf.Name != "_" || d.View == Exact) {
			g := sf.Type
			if d.View == Ordered && sf.Tag.Get("sort") == "-" {
				g = reflect.TypeFor[struct{}]() // it has no part in the order
			}
			t.Parts = append(t.Parts, Field{Name: sf.Name, Path: sf.Name, Go: sf.Type, Type: d.add(g, Tags{}), Offset: sf.Offset, Tag: sf.Tag})
		}
	}
	w := flattener{Rules: d.Rules, inline: plain}
	switch d.View {
	case Record:
		t.Fields, t.refusal = Columns(t.Go, d.Tag)
	case Standard:
		w.add(Field{Go: t.Go})
		if t.Fields, t.loss = w.fields, w.loss(t.Go); w.pointer != "" {
			t.use(viaLibrary)
		}
	case Printed:
		w.inline = func(g reflect.Type) bool { return d.add(g, Tags{}).Kind == Struct }
		w.add(Field{Go: t.Go})
		t.Fields = w.fields
		if a, _ := clash(t.Fields, strings.Clone); a != nil { // Go's own names never clash
			t.Fields = slices.DeleteFunc(slices.Clone(t.Parts), func(f Field) bool { return f.Tag.Get(d.Tag) == "-" })
		}
	}
	for i := range t.Fields {
		f, tags := &t.Fields[i], Tags{}
		if d.View != Printed { // which must read back exactly
			tags = f.Tags()
		}
		f.Type = d.add(f.Go, tags)
	}
}

// rivals notes the fields whose names fold alike, and finds two that no tag tells apart.
func rivals(fields []Field) (first, second *Field) {
	alike := map[string][]*Field{}
	for i := range fields {
		f, name := &fields[i], Fold(fields[i].Name)
		for _, other := range alike[name] {
			m := Matches(f.Name, other.Name)
			if m == Same || !f.tagged && !other.tagged {
				return other, f
			}
			f.rival, other.rival = max(f.rival, m), max(other.rival, m)
		}
		alike[name] = append(alike[name], f)
	}
	return nil, nil
}

// clash finds two fields whose names are the same after fold.
func clash(fields []Field, fold func(string) string) (first, second *Field) {
	seen := map[string]*Field{}
	for i := range fields {
		name := fold(fields[i].Name)
		if seen[name] != nil {
			return seen[name], &fields[i]
		}
		seen[name] = &fields[i]
	}
	return nil, nil
}

// flattener lists the fields of a struct, with those of the structs that it embeds.
type flattener struct {
	Rules
	inline          func(reflect.Type) bool
	fields          []Field
	hidden, pointer string // an unexported field and an embedded pointer, if there are any
}

func (w *flattener) add(parent Field) {
	pair := w.View == Record && isSpec(parent.Go, "Pair")
	for sf := range parent.Go.Fields() {
		tag := sf.Tag.Get(w.Tag)
		if tag == "-" || sf.Name == "_" || w.View == Record && isSpec(sf.Type, "None") || w.View == Printed && sf.Type.Size() == 0 {
			continue
		}
		parts := strings.Split(tag, ",")
		if w.Tag == "csv" { // a title may hold commas, but people add omitempty out of habit
			parts = []string{strings.TrimSuffix(strings.TrimSuffix(tag, ",omitempty"), ",omitzero")}
		}
		f := Field{
			Name: cmp.Or(parts[0], sf.Name), Path: strings.TrimPrefix(parent.Path+"."+sf.Name, "."),
			Go: sf.Type, Offset: parent.Offset + sf.Offset, Options: parts[1:], Tag: sf.Tag, tagged: parts[0] != "",
		}
		if pair {
			f.Name = strings.ToLower(sf.Name)
		}
		switch embedded := sf.Anonymous && parts[0] == ""; {
		case (embedded || pair) && w.inline(f.Go):
			w.add(f)
		case w.View == Printed:
			w.fields = append(w.fields, f)
		case !sf.IsExported():
			w.hidden = cmp.Or(w.hidden, f.Path)
		default:
			w.fields = append(w.fields, f)
		}
		if sf.Anonymous && parts[0] == "" && f.Go.Kind() == reflect.Pointer && plain(f.Go.Elem()) {
			w.pointer = f.Path
		}
	}
}

func (w *flattener) loss(g reflect.Type) error {
	if w.hidden == "" {
		return nil
	}
	return fmt.Errorf("%s: the unexported field %s would be lost; export it, or tag it `%s:\"-\"`", g, w.hidden, w.Tag)
}

// isSpec tells the types of package mapreduce by name, since Pair is generic.
func isSpec(g reflect.Type, name string) bool {
	base, _, _ := strings.Cut(g.Name(), "[")
	return base == name && g.PkgPath() == reflect.TypeFor[spec.Task]().PkgPath()
}
