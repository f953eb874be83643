package flow

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"os/exec"
	"strings"

	"github.com/sluice/sluice/internal/jobdef/output"
)

// stderrTail is how many of a failed command's last lines its error shows.
const stderrTail = 10

// longestLine is where a line of stderr is cut in two.
const longestLine = 64 << 10

func (r *run) runCommand(ctx context.Context, n *node, c call) error {
	args := c.args
	return r.publish(ctx, c.Output, func(out Output) error {
		stdout, err := out.Create(output.PartName(0))
		if err != nil {
			return err
		}
		if r.test.Commands != nil {
			text, faked := r.test.Commands[n.name]
			if !faked {
				return fmt.Errorf("a test runs no process: give what this one prints with mrtest.Command(%q, ...)", n.name)
			}
			_, err := io.WriteString(stdout, text)
			return err
		}
		stderr, pipe := io.Pipe()
		cmd := exec.CommandContext(ctx, args[0], args[1:]...)
		cmd.Stdout, cmd.Stderr, cmd.WaitDelay = stdout, pipe, grace
		tail := make(chan string)
		go func() { tail <- r.logLines(n, stderr) }()
		err = cmp.Or(runTied(cmd), pipe.Close())
		if last := <-tail; err != nil {
			return fmt.Errorf("%s: %w%s", args[0], cmp.Or(context.Cause(ctx), err), last)
		}
		return nil
	})
}

// logLines logs a command's stderr, and returns the end of it.
func (r *run) logLines(n *node, stderr io.Reader) string {
	var last []string
	for lines := bufio.NewReaderSize(stderr, longestLine); ; {
		line, _, err := lines.ReadLine()
		if err != nil {
			return strings.Join(last, "")
		}
		text := r.secrets.Hide(string(line))
		r.Logger.Info(text, "step", n.name)
		last = append(last[max(len(last)-stderrTail+1, 0):], "\n  "+text)
	}
}
