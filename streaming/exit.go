package streaming

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"
	_ "unsafe" // for go:linkname

	"github.com/sluice/sluice/internal/spec/usage"
)

// panicOnExit0 makes os.Exit(0) panic, as go test does. Go keeps it linkable.
//
//go:linkname panicOnExit0 internal/testlog.SetPanicOnExit0
func panicOnExit0(bool)

// exitAfter runs the program, and sees to it that the process exits with 0 only
// if run returns nil.
func exitAfter(run func(context.Context) error) {
	panicOnExit0(true)
	err := run(interruptible())
	panicOnExit0(false)
	os.Exit(exitCode(err))
}

// sameSignal is how long a further signal counts as an echo of the first: timeout
// sends one to the process and another to its group.
const sameSignal = time.Second

// interruptible returns a context that the first signal ends. A later one ends the
// process at once.
func interruptible() context.Context {
	// A write to a closed stderr then fails, and does not kill the process.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	context.AfterFunc(ctx, func() { time.AfterFunc(sameSignal, stop) })
	return ctx
}

func exitCode(err error) int {
	if err == nil {
		return 0
	}
	// The reader has what it wants, as with `| head`.
	if errors.As(err, new(closedStdout)) {
		return 1
	}
	fmt.Fprintf(os.Stderr, "%s: %v\n", programName(), err)
	if usage.Is(err) {
		return 2
	}
	return 1
}
