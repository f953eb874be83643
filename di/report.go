package di

import (
	"errors"
	"fmt"
	"reflect"
	"runtime/debug"
	"slices"
	"strings"
)

// faults gathers what is wrong.
type faults []error

// err returns the faults, each once, or nil if there are none.
func (fs faults) err() error {
	if len(fs) == 0 {
		return nil
	}
	seen := map[string]bool{}
	list := new(faultList)
	for _, err := range fs {
		if text := err.Error(); !seen[text] {
			seen[text] = true
			list.all = append(list.all, err)
		}
	}
	return list
}

// A faultList is one error that lists many.
type faultList struct{ all []error }

func (l *faultList) Unwrap() []error { return l.all }

func (l *faultList) Error() string {
	if len(l.all) == 1 {
		return "di: " + l.all[0].Error()
	}
	var b strings.Builder
	fmt.Fprintf(&b, "di: %d faults:", len(l.all))
	for _, err := range l.all {
		b.WriteString("\n  - " + strings.ReplaceAll(err.Error(), "\n", "\n    "))
	}
	return b.String()
}

// guard calls f, and turns a panic into an error that carries the stack.
func guard(f func() error) (err error) {
	defer func() {
		switch p := recover().(type) {
		case nil:
		case error:
			err = fmt.Errorf("panic: %w\n\n%s", p, debug.Stack())
		default:
			err = fmt.Errorf("panic: %v\n\n%s", p, debug.Stack())
		}
	}()
	return f()
}

func mistakeFault(e *entry) error {
	if e.note.mistake != "" {
		return fmt.Errorf("%v: %s", e.binding(), e.note.mistake)
	}
	return fmt.Errorf("%v: bound twice, first as %v; remove one, or override it in a Child",
		e.binding(), e.note.first.binding())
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

func fieldFault(from *node, f *field, why string) error {
	if from == nil {
		return errors.New(f.label + ": " + why)
	}
	return fmt.Errorf("%s: %s\nneeded by %v, for %s", f.label, why, from.entry.binding(), from.root.label)
}

func constructorFault(n *node) error {
	return fmt.Errorf("%s: the constructor of %v failed: %w", n.root.label, n.entry.binding(), n.inst.err)
}

// cycleFault prints the shortest way from n, through its parameter first, back to n.
func cycleFault(n *node, first edge) error {
	cameFrom := map[*node]*node{first.to: n}
	for queue := []*node{first.to}; cameFrom[n] == nil; queue = queue[1:] {
		for _, e := range queue[0].edges {
			if e.to != nil && cameFrom[e.to] == nil {
				cameFrom[e.to] = queue[0]
				queue = append(queue, e.to)
			}
		}
	}
	path := []string{n.entry.binding().String()}
	for at := cameFrom[n]; at != n; at = cameFrom[at] {
		path = append(path, at.entry.binding().String())
	}
	path = append(path, path[0])
	slices.Reverse(path)
	return fmt.Errorf("%s: a cycle through a constructor: %s; take the parameters in it as tagged fields instead",
		n.root.label, strings.Join(path, " -> "))
}

func wrongType(f *field, e *entry) string {
	why := fmt.Sprintf("wants %v, but its name is bound as %v", f.typ, e.binding())
	if e.typ == anyType && e.untypedNil() {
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
		names[i] = e.binding().String()
	}
	return fmt.Sprintf("%d bindings fit %v: %s; choose one with Bind[%v], or ask by name",
		len(found), f.typ, strings.Join(names, ", "), f.typ)
}

func nameless(e *entry) string {
	return fmt.Sprintf("%v gives one value per name, and there is no name here; "+
		"ask through a tagged struct, such as struct{ Name %v `inject:\"\"` }", e.binding(), e.typ)
}
