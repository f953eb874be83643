package value

import (
	"fmt"
	"strconv"
	"unsafe"
)

// Excerpt quotes the start of text. It copies, so that an error pins no block of input.
func Excerpt(text string) string {
	const limit = 60
	if len(text) > limit {
		return strconv.Quote(text[:limit]) + "..."
	}
	return strconv.Quote(text)
}

// Misfit says that t cannot hold what text spells, unless cause is nil.
func (t *Type) Misfit(text string, cause error) error {
	if cause == nil {
		return nil
	}
	return fmt.Errorf("%s does not fit the type %s: %w", Excerpt(text), t.Go, cause)
}

// fault is an error in one value, with the path to it from the record.
type fault struct {
	path string
	err  error
}

func (f *fault) Error() string { return fmt.Sprintf("field %s: %v", f.path, f.err) }
func (f *fault) Unwrap() error { return f.err }

// In places err inside the named field.
func In(name string, err error) error {
	f, ok := err.(*fault) // one that is wrapped has another record's path
	if !ok {
		return &fault{name, err}
	}
	if _, deep := f.err.(DepthError); deep || len(f.path) > 200 { // a hundred names would hide the cause
		return &fault{name, f.err}
	}
	return &fault{name + "." + f.path, f.err}
}

const (
	// MaxDepth is how many levels a record of a typed file may have, itself included.
	MaxDepth = 100
	// MaxTrail is how many pointers, slices and maps of any other value may lie one inside another.
	MaxTrail = 10000
)

// DepthError refuses a value that is nested past a limit, which it holds.
type DepthError int

func (e DepthError) Error() string {
	return fmt.Sprintf("nested deeper than the limit of %d levels", int(e))
}

// A Trail follows an encoder into a value. It remembers the place where its depth was last a
// power of two, so it notices a cycle within a few turns, however much each turn writes.
type Trail struct {
	Depth int
	at    unsafe.Pointer
	via   *Type
}

// Enter steps through the pointer, slice or map t to what is at p. Unless ok, see [Trail.Err].
func (trail Trail) Enter(t *Type, p unsafe.Pointer) (_ Trail, ok bool) {
	trail.Depth++
	ok = trail.Depth <= MaxTrail && (p != trail.at || t != trail.via)
	if trail.Depth&(trail.Depth-1) == 0 {
		trail.at, trail.via = p, t
	}
	return trail, ok
}

// Err says why the trail could not enter t.
func (trail Trail) Err(t *Type) error {
	if trail.Depth > MaxTrail {
		return fmt.Errorf("%s: %w", t.Go, DepthError(MaxTrail))
	}
	return fmt.Errorf("%s: value is cyclic; refer to the other parts by an id", t.Go)
}
