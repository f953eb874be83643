// Package hook lets package wiring move bindings between containers, which
// package di offers to nobody else.
package hook

import "reflect"

// Calls is generic only because this package cannot import di.
type Calls[Container, Binding any] struct {
	// Bindings lists c's own bindings, mistaken ones too, in the order made.
	Bindings func(c Container) []Binding
	// Adopt binds in c what b binds, under b's Origin. A constructor is called
	// afresh for c. A blank binding constructs nothing, and sets fields to zero.
	Adopt func(c Container, b Binding, blank bool)
	// Closed visits each pointer whose Close method a closed container has called.
	Closed func(c Container, visit func(b Binding, pointer reflect.Value))
	// Value gives the value or constructor that was bound, and whether it is a
	// pointer that injection writes through.
	Value func(b Binding) (v reflect.Value, filled bool)
}

// DI holds the Calls, which package di sets.
var DI any
