package di

import (
	"cmp"
	"fmt"
	"path"
	"reflect"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/wiring/hook"
)

// faults is one error that lists many.
type faults []error

// add adds err, unless it is nil or has been said.
func (fs *faults) add(err error) {
	if err != nil && !slices.ContainsFunc(*fs, func(e error) bool { return e.Error() == err.Error() }) {
		*fs = append(*fs, err)
	}
}

func (fs faults) err() error {
	if len(fs) == 0 {
		return nil
	}
	return &fs
}

func (fs *faults) Unwrap() []error { return *fs }

func (fs *faults) Error() string {
	if len(*fs) == 1 {
		return "di: " + (*fs)[0].Error()
	}
	text := fmt.Sprintf("di: %d faults:", len(*fs))
	for _, err := range *fs {
		text += "\n  - " + strings.ReplaceAll(err.Error(), "\n", "\n    ")
	}
	return text
}

// guard calls f, and turns a panic into an error that carries the stack.
func guard(f func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			cause, _ := p.(error)
			err = fmt.Errorf("panic: %w\n\n%s", cmp.Or(cause, fmt.Errorf("%v", p)), debug.Stack())
		}
	}()
	return f()
}

func targetFault(i int, v reflect.Value) error {
	got := "nil"
	switch {
	case v.Kind() == reflect.Struct:
		got = fmt.Sprintf("a %v; pass its address", v.Type())
	case v.Kind() == reflect.Pointer && v.IsNil():
		got = fmt.Sprintf("a nil %v", v.Type())
	case v.IsValid():
		got = fmt.Sprintf("a %v", v.Type())
	}
	return fmt.Errorf("target %d must be a pointer to a struct, but is %s", i+1, got)
}

func wrongType(f *field, e *entry) string {
	why := fmt.Sprintf("wants %v, but its name is bound as %v", f.typ, e)
	if e.untypedNil() {
		return why + ", which is nil"
	}
	if miss := typeMiss(f.typ, e.typ); miss != "" {
		return why + ", " + miss
	}
	return why + "; change the type, or rename one of them"
}

func ambiguous(f *field, found []*entry) string {
	names := make([]string, len(found))
	for i, e := range found {
		names[i] = e.String()
	}
	return fmt.Sprintf("%d bindings fit %v: %s; choose one with Bind[%v], or ask by name",
		len(found), f.typ, strings.Join(names, ", "), f.typ)
}

// unbound says what was looked for, and what came close among all bindings, even
// those that an isolated child hides from n.
func unbound(f *field, n *node, all entries) string {
	const maxMisses = 3
	var why string
	switch {
	case f.tagNamed:
		why = fmt.Sprintf("nothing is bound to the name %q (wanted as %v)", f.name, f.typ)
	case f.all:
		why = fmt.Sprintf("nothing is bound that is a %v", f.typ.Elem())
	case f.name != "":
		why = fmt.Sprintf("nothing is bound to the name %q or the type %v", f.name, f.typ)
	default:
		why = fmt.Sprintf("nothing is bound to the type %v", f.typ)
	}
	var strong, weak []string
	for i, e := range slices.Backward(all) {
		switch {
		case e.typ == nil || e.mistake != "":
		case e == n.entry && e.wraps && wouldFill(f, e):
			strong = append(strong, "a binding that asks for itself wraps an earlier one, and there is none")
		case i >= len(n.sees):
			if wouldFill(f, e) {
				strong = append(strong, fmt.Sprintf("%v is bound only in an isolated child, which shared values cannot see", e))
			}
		case e.name != "" && f.name != "" && speltAlike(f.name, e.name, 2):
			strong = append(strong, fmt.Sprintf("did you mean %v?", e))
		case e.name == "" && !f.tagNamed && typeMiss(f.typ, e.typ) != "":
			strong = append(strong, fmt.Sprintf("there is %v, %s", e, typeMiss(f.typ, e.typ)))
		case e.fits(f.typ) && !e.untypedNil():
			weak = append(weak, wrongWay(f, e))
		}
	}
	if len(strong) == 0 {
		strong = weak
	}
	strong = slices.Compact(strong) // a child may bind what its parent does
	return strings.Join(append([]string{why}, strong[:min(len(strong), maxMisses)]...), "; ")
}

func wouldFill(f *field, e *entry) bool {
	return e.key == f.nameKey || e.name == "" && e.fits(f.typ) && (!f.tagNamed || e.each)
}

// wrongWay says how to ask for e, which fits f.
func wrongWay(f *field, e *entry) string {
	switch {
	case e.name == "":
		return fmt.Sprintf("%v is bound by type, which `inject:\"\"` would find", e)
	case f.name == "":
		return fmt.Sprintf("%v is bound by name, which takes a struct with a field tagged `inject:%q`", e, e.name)
	}
	return fmt.Sprintf("%v is bound by name, which `inject:%q` would find", e, e.name)
}

// typeMiss says how have is almost want, or returns "".
func typeMiss(want, have reflect.Type) string {
	switch {
	case have.Kind() == reflect.Pointer && have.Elem().AssignableTo(want):
		return "a pointer where a value is wanted"
	case reflect.PointerTo(have).AssignableTo(want):
		return "a value where a pointer is wanted"
	case have.Kind() == reflect.Interface && have != anyType && want.Implements(have):
		return "an interface, which must be asked for as such"
	case have.Kind() == reflect.Func && have.NumOut() > 0 && have.Out(0).AssignableTo(want):
		return "a constructor, which Provide would call"
	case have.String() == want.String():
		return "another type of the same name"
	}
	return ""
}

// speltAlike reports whether two names differ by no more than case, punctuation
// and so many slips of the hand.
func speltAlike(a, b string, slips int) bool {
	letters := func(s string) []rune {
		return slices.DeleteFunc([]rune(strings.ToLower(s)), func(r rune) bool { return strings.ContainsRune("._- ", r) })
	}
	x, y := letters(a), letters(b)
	return withinEdits(x, y, min(slips, max(len(x), len(y))/4))
}

// withinEdits reports whether n insertions, deletions, replacements or swaps of
// neighbours are enough to turn a into b.
func withinEdits(a, b []rune, n int) bool {
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	if len(a) == 0 || len(b) == 0 {
		return len(a)+len(b) <= n
	}
	if n == 0 {
		return false
	}
	swapped := len(a) > 1 && len(b) > 1 && a[0] == b[1] && a[1] == b[0]
	return withinEdits(a[1:], b, n-1) || withinEdits(a, b[1:], n-1) || withinEdits(a[1:], b[1:], n-1) ||
		swapped && withinEdits(a[2:], b[2:], n-1)
}

// A Binding describes one binding call.
type Binding struct {
	Name   string       // "" when bound by type
	Type   reflect.Type // nil if a mistake left it unknown
	Origin string       // file:line of the call, or "gathered" for a slice tagged "all"
	Wraps  bool         // it asks for its own name or type
	AsIs   bool         // it was bound with [AsIs]

	entry *entry
}

// String returns the name, type and origin, as in `"region" string (main.go:12)`.
func (b Binding) String() string {
	switch {
	case b == Binding{}:
		return "no binding"
	case b.Name == "" && b.Type == nil:
		return fmt.Sprintf("binding (%s)", b.Origin)
	case b.Name == "":
		return fmt.Sprintf("%v (%s)", b.Type, b.Origin)
	case b.Type == nil:
		return fmt.Sprintf("%q (%s)", b.Name, b.Origin)
	}
	return fmt.Sprintf("%q %v (%s)", b.Name, b.Type, b.Origin)
}

func (e *entry) binding() Binding {
	if e == nil {
		return Binding{}
	}
	frame, _ := runtime.CallersFrames(e.caller[:]).Next()
	return Binding{e.name, e.typ, cmp.Or(e.origin, fmt.Sprintf("%s:%d", path.Base(frame.File), frame.Line)), e.wraps, e.asIs, e}
}

func (e *entry) String() string { return e.binding().String() }

// A Node says what fills one field.
type Node struct {
	Field   string // Type.Field, or "func(A, B) T, parameter 2"
	Name    string // that it asks by, as spelt; "" for a plain parameter
	Type    reflect.Type
	Binding Binding // zero if the field is unbound or faulty
	Needs   []Node  // the binding's parameters, then its own tagged fields; or a slice's elements
}

// Explain returns a Node for each tagged field of the targets, and the error of
// [Container.Check]. It constructs nothing. Where a cycle comes back to a binding,
// that Node has no Needs.
func (c *Container) Explain(targets ...any) ([]Node, error) {
	r := c.resolve(targets)
	var nodes []Node
	for _, root := range r.roots {
		for _, e := range root.to.edges {
			nodes = append(nodes, explain(e, map[*node][]Node{}))
		}
	}
	return nodes, r.faults.err()
}

func explain(e edge, needs map[*node][]Node) Node {
	if _, seen := needs[e.to]; !seen && e.to != nil {
		var all []Node
		needs[e.to] = nil
		for _, need := range e.to.edges {
			all = append(all, explain(need, needs))
		}
		needs[e.to] = all
	}
	return Node{e.field.label, e.field.name, e.field.typ, e.via.binding(), needs[e.to]}
}

func init() {
	hook.DI = hook.Calls[*Container, Binding]{
		Bindings: func(c *Container) (all []Binding) {
			for _, e := range c.entries {
				all = append(all, e.binding())
			}
			return all
		},
		Adopt: func(c *Container, b Binding, blank bool) {
			e := *b.entry
			e.origin = b.Origin
			if blank {
				e = entry{name: e.name, typ: e.typ, origin: b.Origin}
			}
			c.add(&e)
		},
		Closed: func(c *Container, visit func(Binding, reflect.Value)) {
			for _, inst := range c.closers {
				if inst.closesItself && identifies(concrete(inst.value)) {
					visit(inst.entry.binding(), concrete(inst.value))
				}
			}
		},
		Value: func(b Binding) (reflect.Value, bool) { return concrete(b.entry.value), b.entry.take != nil },
	}
}
