package di

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// An instance is a value built for one container. What it needs is built before
// its own turn is taken, so builds that meet cannot deadlock, and no container is
// locked while a constructor runs.
type instance struct {
	made, filled sync.Once
	making       atomic.Bool
	entry        *entry
	value        reflect.Value
	err          error
	closer       reflect.Value   // the cleanup function, or else the value's Close method
	closesItself bool            // it is that method
	parts        []reflect.Value // see closeParts
}

// A lender gives a bound struct itself to the first who may have it, and to all
// others a copy from before it was filled, and so before it was in use.
type lender func(mayHave bool) reflect.Value

func newLender(s *shape, p reflect.Value) lender {
	var mu sync.Mutex
	var pristine reflect.Value
	return func(mayHave bool) reflect.Value {
		mu.Lock()
		defer mu.Unlock()
		if pristine.IsValid() || !mayHave {
			return s.clone(cmp.Or(pristine, p))
		}
		pristine = s.clone(p)
		return p
	}
}

// build makes all that edges lead to, and only then fills it, so that structs may
// need each other. It goes on past a failure, so that all failures are reported.
func (r *resolver) build(edges []edge) bool {
	nodes, _ := r.reach(edges)
	for _, n := range nodes {
		if n.inst == nil && !n.failed && n.entry.built {
			n.failed = !r.build(n.params()) || !r.make(n)
		}
	}
	if slices.ContainsFunc(nodes, func(n *node) bool { return n.failed }) {
		return false
	}
	for _, n := range nodes {
		if s := n.entry.fills; s != nil && n.entry.built && !n.inst.value.IsNil() {
			n.inst.filled.Do(func() { s.fill(n.inst.value.UnsafePointer(), sources(n.edges[len(n.entry.params):])) })
		}
	}
	return true
}

// make gives n its instance, which belongs to the deepest container that it depends on.
func (r *resolver) make(n *node) bool {
	e, home := n.entry, n.entry.owner
	_, needs := r.reach(n.edges)
	for _, need := range needs {
		if need.via != nil && need.via.owner.depth > home.depth {
			home = need.via.owner
		}
	}
	inst, _ := home.instances.LoadOrStore(n.nodeKey, &instance{entry: e})
	n.inst = inst.(*instance)
	err := errors.New("it asks the container for its own result")
	if !n.inst.making.Load() || !n.inst.inside() {
		n.inst.made.Do(func() { n.inst.construct(r, n, home) })
		err = n.inst.err
	}
	if err != nil {
		r.faults.add(fmt.Errorf("%s: the constructor of %v failed: %w", n.root.label, e, err))
	}
	return err == nil
}

// inside reports whether this goroutine is constructing inst, so that waiting for it would never
// end. It looks for the receiver in a traceback: a name cannot tell two closures of one literal apart.
func (inst *instance) inside() bool {
	return strings.Contains(string(debug.Stack()), fmt.Sprintf(".construct(%p", inst))
}

func (inst *instance) construct(r *resolver, n *node, home *Container) {
	e := n.entry
	if e.take != nil {
		inst.value = e.take(home == e.owner)
		return
	}
	_, given := r.reach(n.params())
	lent := lend(given)
	inst.making.Store(true)
	defer inst.making.Store(false)
	inst.err = errors.New("it ended its goroutine") // stays if runtime.Goexit is called, as by a test's Fatal
	if inst.err = guard(func() (err error) { inst.value, inst.closer, err = n.call(); return err }); inst.err != nil {
		return
	}
	inst.err = home.keep(inst, lent)
	if identifies(concrete(inst.value)) && among(lent, inst.value) {
		inst.filled.Do(func() {}) // the constructor only passed on what it was given
	} else if !e.asIs {
		for _, l := range findLoose(inst.value, e.fills != nil, lent) {
			inst.err = cmp.Or(inst.err, l.fault("its result", n, given))
		}
	}
}

func (n *node) call() (v, cleanup reflect.Value, err error) {
	fn := n.entry.value
	if n.entry.each {
		return fn.Call([]reflect.Value{reflect.ValueOf(n.name)})[0], cleanup, nil
	}
	var args []reflect.Value
	from := sources(n.params())
	for _, s := range shapeOf(fn.Type()).params {
		arg := reflect.New(s.typ)
		s.fill(arg.UnsafePointer(), from)
		args, from = append(args, arg.Elem()), from[len(s.fields):]
	}
	call := fn.Call
	if fn.Type().IsVariadic() {
		call = fn.CallSlice
	}
	out := call(args)
	for _, extra := range out[1:] {
		if extra.Kind() == reflect.Func {
			cleanup = extra
		} else if !extra.IsNil() {
			return v, v, extra.Interface().(error)
		}
	}
	return out[0], cleanup, nil
}

// yield returns what e leads to, once built. It is invalid for nothing, and for a nil of no type.
func (e edge) yield() reflect.Value {
	switch {
	case e.via == nil:
		return reflect.Value{}
	case e.via.built:
		return e.to.inst.value
	case e.via.origin != gathered:
		return e.via.value
	}
	all := reflect.Zero(e.via.typ)
	for _, element := range e.to.edges {
		if v := element.yield(); v.IsValid() {
			all = reflect.Append(all, v)
		}
	}
	return all.Slice3(0, all.Len(), all.Len())
}

var errClosed = errors.New("the container is closed")

// closeTypes are the forms that a Close method may take. A cleanup function has one of the first two.
var closeTypes = []reflect.Type{
	reflect.TypeFor[func()](), reflect.TypeFor[func() error](),
	reflect.TypeFor[func(context.Context)](), reflect.TypeFor[func(context.Context) error](),
}

func (inst *instance) close() (err error) {
	if out := inst.closer.Call([]reflect.Value{reflect.ValueOf(context.Background())}[:inst.closer.Type().NumIn()]); len(out) > 0 {
		err, _ = out[0].Interface().(error)
	}
	return err
}

// Close ends what constructors built for c, each value before those it depends
// on, and reports every failure. It calls the cleanup function that the constructor
// returned, or else the value's Close method, which may take a context and may
// return an error. It closes only what c made: never a bound value, nor a parent's,
// even through a Close method that is embedded from one. Close children first.
//
// Afterwards c and its children give out nothing more. A second Close does nothing.
func (c *Container) Close() error {
	c.mu.Lock()
	closers, again := c.closers, c.closed.Swap(true)
	c.changes.Add(1)
	c.mu.Unlock()
	var failed faults
	for i := len(closers) - 1; i >= 0 && !again; i-- {
		if err := guard(closers[i].close); err != nil {
			failed.add(fmt.Errorf("closing %v: %w", closers[i].entry, err))
		}
	}
	return failed.err()
}

// keep makes inst c's to close, unless its constructor was lent the value or that has an owner.
func (c *Container) keep(inst *instance, lent []reflect.Value) error {
	if v := concrete(inst.value); v.IsValid() && hasClose(v.Type()) && (v.Kind() == reflect.Struct || !v.IsZero()) {
		inst.parts, _ = closeParts(v)
		foreign := func(part reflect.Value) bool { return !part.IsValid() || among(lent, part) || c.owned(part) }
		if !inst.closer.IsValid() && !slices.ContainsFunc(inst.parts, foreign) {
			inst.closer, inst.closesItself = v.MethodByName("Close"), true
		}
	}
	if !inst.closer.IsValid() || inst.closer.IsNil() || !slices.ContainsFunc(closeTypes, inst.closer.CanConvert) {
		return nil
	}
	c.mu.Lock()
	closed := c.closed.Load()
	c.closers = append(c.closers, inst)
	c.mu.Unlock()
	if closed { // while the constructor ran, so Close did not see this value
		return errors.Join(errClosed, guard(inst.close))
	}
	return nil
}

// owned reports whether part is a pointer that is bound, or that a container will close.
func (c *Container) owned(part reflect.Value) (owned bool) {
	for at := c; at != nil; at = at.parent {
		at.mu.Lock()
		owned = owned || slices.ContainsFunc(at.closers, func(inst *instance) bool { return among(inst.parts, part) })
		at.mu.Unlock()
	}
	return owned && identifies(part) || c.all().bindingOf(part) != nil
}

// lend returns the values that a constructor is about to be given, at any depth,
// and what their fields hold now that could be closed.
func lend(given []edge) (lent []reflect.Value) {
	for _, e := range given {
		v := concrete(e.yield())
		if v.Kind() == reflect.Pointer || v.IsValid() && hasClose(v.Type()) {
			lent = append(lent, v)
		}
		if s := reflect.Indirect(v); s.Kind() == reflect.Struct {
			for _, f := range shapeOf(s.Type()).closable {
				if f.Anonymous || !shapeOf(s.Type()).locked {
					lent = append(lent, concrete(s.Field(f.Index[0])))
				}
			}
		}
	}
	return lent
}

// closeParts returns v, and the embedded values that its Close method is promoted
// from, with how deep that method lies. An invalid one will be injected.
func closeParts(v reflect.Value) (parts []reflect.Value, depth int) {
	if v.Kind() == reflect.Interface && !v.IsNil() {
		parts, _ = closeParts(v.Elem())
		return parts, 0
	}
	if s := reflect.Indirect(v); s.Kind() == reflect.Struct && !declaresClose(s.Type()) && !declaresClose(reflect.PointerTo(s.Type())) {
		for _, f := range shapeOf(s.Type()).closable {
			if !f.Anonymous {
				continue
			}
			if below, d := closeParts(s.Field(f.Index[0])); depth == 0 || d+1 < depth {
				if parts, depth = below, d+1; mentionsInject(f.Tag) {
					parts = []reflect.Value{{}}
				}
			}
		}
	}
	return append(parts, v), depth
}

// declaresClose tells t's own Close method from a promoted one, which the compiler
// writes. Reflection alone shows no difference.
func declaresClose(t reflect.Type) bool {
	m, ok := t.MethodByName("Close")
	if !ok || runtime.FuncForPC(m.Func.Pointer()) == nil { // reflect.StructOf makes methods that have no code
		return false
	}
	file, _ := runtime.FuncForPC(m.Func.Pointer()).FileLine(m.Func.Pointer())
	return file != "<autogenerated>"
}

func hasClose(t reflect.Type) bool {
	_, ok := t.MethodByName("Close")
	return ok
}
