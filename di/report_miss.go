package di

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// maxMisses is how many near misses one fault lists.
const maxMisses = 3

// unbound says what was looked for in view, and what came close. The container
// that was asked differs from view if an isolated child lies between them.
func unbound(f *field, self *entry, view, asked *Container) string {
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
	for _, e := range slices.Backward(asked.all()) {
		switch {
		case e.typ == nil || e.mistake != "":
		case e == self && e.wraps && wouldFill(f, e):
			strong = append(strong, "a binding that asks for itself wraps an earlier one, and there is none")
		case e.owner.depth > view.depth:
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
	if e.name != "" {
		return strings.EqualFold(e.name, f.name)
	}
	return e.fits(f.typ) && (!f.tagNamed || e.each)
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
