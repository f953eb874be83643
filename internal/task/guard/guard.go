// Package guard turns the ways in which user code can stop into errors.
package guard

import (
	"errors"
	"fmt"
	"runtime"
	"strings"

	"github.com/sluice/sluice/internal/codec"
	"github.com/sluice/sluice/internal/shuffle"
)

// abort carries an error out of emit or a range loop, which cannot return one.
type abort struct{ err error }

// Abort is the value to panic with for [Protect] to return err as it is.
func Abort(err error) any { return abort{err} }

// Protect turns a panic in f into an error.
func Protect(f func() error) (err error) {
	defer func() {
		switch v := recover().(type) {
		case nil:
		case abort:
			err = v.err
		case *shuffle.Error:
			err = v.Err
		case *codec.Error:
			err = v.Err
		default:
			if text, _ := v.(string); strings.Contains(text, "os.Exit(0)") {
				v = "os.Exit(0) was called before the job had finished" // Go's own text speaks of a test
			}
			err = fmt.Errorf("panic: %v%s", v, Stack())
		}
	}()
	return f()
}

// Stack lists the frames between its caller and the task loop.
func Stack() string {
	const self = "github.com/sluice/sluice/internal/"
	var pcs [48]uintptr
	var text strings.Builder
	frames := runtime.CallersFrames(pcs[:runtime.Callers(3, pcs[:])])
	for more := true; more; {
		var f runtime.Frame
		f, more = frames.Next()
		if f.Function == self+"task/guard.Protect" {
			break
		}
		ours := strings.HasPrefix(f.Function, self+"task")
		if !ours && !strings.HasPrefix(f.Function, "runtime.") {
			fmt.Fprintf(&text, "\n\t%s\n\t\t%s:%d", f.Function, f.File, f.Line)
		}
	}
	return text.String()
}

// Run calls done with the error of f, even if f ends its goroutine, as
// t.Fatal in a fake does.
func Run(f func() error, done func(error)) {
	err := errors.New("a task ended its goroutine (runtime.Goexit)")
	defer func() { done(err) }()
	err = f()
}

// Prefix says what err, unless it is nil, is about.
func Prefix(what string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", what, err)
}
