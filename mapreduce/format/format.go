package format

import (
	"fmt"

	"github.com/sluice/sluice/mapreduce"
)

// Format both reads and writes records of type T.
type Format[T any] interface {
	mapreduce.Input[T]
	mapreduce.Output[T]
	// Check says why the format cannot hold a T, if it cannot. A job calls it
	// before any file is opened.
	Check() error
}

// checked gives a format its Check method.
type checked struct{ err error }

func check(format string, err error) checked {
	if err != nil {
		err = fmt.Errorf("format.%s: %w", format, err)
	}
	return checked{err}
}

func (c checked) Check() error { return c.err }
