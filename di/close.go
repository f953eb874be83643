package di

import (
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
)

var errClosed = errors.New("the container is closed")

// A closer is a built value that has a Close method.
type closer struct {
	entry *entry
	ptr   reflect.Value // see pointerIn
	close func() error
}

// Close closes the values that constructors built for c, each before those it
// depends on, and reports every failure. A value is closed if it has a method
// Close() error or Close(). Bound values are their owner's to close, and what a
// child shares with its parent is the parent's, so close children first.
//
// Afterwards c and its children give out nothing more. A second Close does nothing.
func (c *Container) Close() error {
	c.mu.Lock()
	first := !c.closed.Swap(true)
	c.changes.Add(1)
	closers := c.closers
	c.mu.Unlock()
	if !first {
		return nil
	}
	var failed faults
	for _, cl := range slices.Backward(closers) {
		if err := guard(cl.close); err != nil {
			failed = append(failed, fmt.Errorf("closing %v: %w", cl.entry.binding(), err))
		}
	}
	return failed.err()
}

// keep makes v, which e's constructor returned, c's to close.
func (c *Container) keep(e *entry, v reflect.Value) error {
	cl := closer{entry: e, ptr: pointerIn(v), close: closeMethod(v)}
	if cl.close == nil || c.isBound(cl.ptr) {
		return nil
	}
	for up := c.parent; up != nil; up = up.parent {
		up.mu.Lock()
		kept := up.keeps(cl.ptr)
		up.mu.Unlock()
		if kept {
			return nil
		}
	}
	c.mu.Lock()
	kept, closed := c.keeps(cl.ptr), c.closed.Load()
	if !kept {
		c.closers = append(c.closers, cl)
	}
	c.mu.Unlock()
	if closed && !kept {
		// Close came while the constructor ran, and did not see this value.
		return errors.Join(errClosed, guard(cl.close))
	}
	return nil
}

func (c *Container) keeps(p reflect.Value) bool {
	return slices.ContainsFunc(c.closers, func(cl closer) bool { return identical(cl.ptr, p) })
}

func (c *Container) isBound(p reflect.Value) bool {
	for e := range c.all() {
		if identical(e.pointer(), p) {
			return true
		}
	}
	return false
}

// closeMethod returns v's Close method, or nil if it has none or is nil.
func closeMethod(v reflect.Value) func() error {
	if v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	if !v.IsValid() || layoutOf(v.Type()) == likePointer && v.IsNil() {
		return nil
	}
	switch x := v.Interface().(type) {
	case io.Closer:
		return x.Close
	case interface{ Close() }:
		return func() error { x.Close(); return nil }
	}
	return nil
}
