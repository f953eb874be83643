// Package goroutine tells goroutines apart, cheaply enough to do so for every record.
package goroutine

import (
	"sync/atomic"
	"unsafe"
)

// Owner is the one goroutine that may do something.
type Owner struct {
	// Frame is where the owner's stack stood when it last asked. Stacks do not
	// overlap, so whoever asks from there need not be identified. Load it atomically.
	Frame  uintptr
	id     atomic.Uintptr
	refuse func(released bool)
}

// Claim makes the caller the owner. refuse is called by whoever asks in vain.
func (o *Owner) Claim(refuse func(released bool)) {
	o.refuse = refuse
	o.id.Store(current())
}

// Release leaves no owner.
func (o *Owner) Release() {
	o.id.Store(0)
	atomic.StoreUintptr(&o.Frame, 0)
}

// Allows reports whether the caller is the owner. It passes the address of one of
// its own variables.
func (o *Owner) Allows(local *byte) bool {
	return atomic.LoadUintptr(&o.Frame) == uintptr(unsafe.Pointer(local)) || o.identify(local)
}

//go:noinline
func (o *Owner) identify(local *byte) bool {
	if id := o.id.Load(); id != current() {
		o.refuse(id == 0)
		return false
	}
	atomic.StoreUintptr(&o.Frame, uintptr(unsafe.Pointer(local)))
	return true
}
