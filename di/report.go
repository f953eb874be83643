package di

import (
	"fmt"
	"reflect"
	"runtime/debug"
	"slices"
	"strings"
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

func (e *entry) fault() error {
	if e.mistake == "" {
		return nil
	}
	return fmt.Errorf("%v: %s", e, e.mistake)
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

func cycleFault(n *node, cycle []*node) error {
	path := n.entry.String()
	for _, m := range cycle {
		path += " -> " + m.entry.String()
	}
	return fmt.Errorf("%s: a cycle through a constructor: %s; take the parameters in it as tagged fields instead", n.root.label, path)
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
