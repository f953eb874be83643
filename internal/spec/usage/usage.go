// Package usage marks the errors that are the fault of how a job was called.
package usage

import (
	"errors"
	"fmt"
)

type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

// Errorf returns an error that is the fault of how a job was called.
func Errorf(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// Is reports whether err, or an error that it wraps, came from [Errorf].
func Is(err error) bool { return errors.As(err, new(usageError)) }
