package shuffle

import (
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/sluice/sluice/internal/codec"
	"github.com/sluice/sluice/internal/spec/record"
)

// Error is the panic of an emit function that has failed for good. The record
// being emitted is not to blame.
type Error struct{ Err error }

// Error returns the message of the cause.
func (e *Error) Error() string { return e.Err.Error() }

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

var (
	errClosed      = errors.New("emit was called after its task had ended")
	errInterrupted = errors.New("records were lost in an earlier panic")
	errTooLarge    = fmt.Errorf("a key or value is larger than the limit of %d MiB", maxRecord>>20)
)

// panicError returns the error for a panic with value v in the named user function.
// It must be called by a deferred function, while the stack is still there.
func (l *layout) panicError(function string, key []byte, v any) error {
	cause, ok := v.(error)
	if !ok {
		cause = fmt.Errorf("%v", v)
	}
	return record.Blameless(fmt.Errorf("%s panicked on key %.200q: %w\n\n%s", function, fmt.Sprintf("%+v", l.describe(key)), cause, debug.Stack()))
}

// catch, when deferred, turns the panic of a failing marshaler into *err.
func catch(err *error) {
	switch v := recover().(type) {
	case nil:
	case *codec.Error:
		*err = v
	default:
		panic(v)
	}
}
