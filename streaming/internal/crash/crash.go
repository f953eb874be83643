// Package crash hides secrets in what the Go runtime prints as the process dies.
//
// Nothing can recover a panic on a goroutine that user code started, and no Go code
// runs after it. So the runtime's standard error is led through a second process: this
// binary again, which stops in the init below. [os.Stderr] still writes directly.
package crash

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"sync"

	"github.com/sluice/sluice/internal/wiring/secret"
)

const (
	filterEnv = "SLUICE_CRASH_FILTER"
	// secretsMark begins a line that brings the filter more to hide.
	secretsMark = "\x00sluice:"
)

func init() {
	if os.Getenv(filterEnv) != "" {
		signal.Ignore() // it ends with its input, and so after the process that it serves
		_, _ = os.Stdout.WriteString("\n")
		filter(os.Stdin, os.Stderr)
		os.Exit(0)
	}
}

func filter(in io.Reader, out io.Writer) {
	var all []string
	var hider *secret.Hider
	for lines := bufio.NewReader(in); ; {
		line, err := lines.ReadString('\n')
		line, list, marked := strings.Cut(line, secretsMark)
		if more := []string(nil); marked && json.Unmarshal([]byte(list), &more) == nil {
			all = append(all, more...)
			hider = secret.Of(all)
		}
		if _, _ = io.WriteString(out, hider.Hide(line)); err != nil {
			return
		}
	}
}

// Hide keeps secrets out of the report of a crash, from now on.
func Hide(secrets []string) error {
	pipe, err := start()
	if err != nil {
		return err
	}
	list, _ := json.Marshal(secrets)
	_, err = pipe.WriteString(secretsMark + string(list) + "\n")
	return err
}

var start = sync.OnceValues(func() (*os.File, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	cmd := &exec.Cmd{Path: self, Args: os.Args[:1], Env: append(os.Environ(), filterEnv+"=1"), Stdin: r, Stderr: os.Stderr}
	ready, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err == nil { // a filter that is still starting might be killed with its container
		_, err = bufio.NewReader(ready).ReadString('\n')
	}
	if err := errors.Join(err, r.Close()); err != nil {
		return nil, errors.Join(err, w.Close())
	}
	return w, divert(w)
})
