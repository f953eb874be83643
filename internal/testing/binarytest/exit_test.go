//go:build unix

package binarytest

import (
	"bufio"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/testing/testjob"
)

func TestOnlyAFinishedRunExitsWithZero(t *testing.T) {
	p := build(t, probe)
	for line, want := range map[string]string{"exit 0": "os.Exit(0) was called", "exit 3": "has not finished"} {
		in, dir := testjob.Write(t, files{"old": `emit "a" "b"`, "new": line}), t.TempDir()
		p.Must(t, "run", "script", "-input", in+"/old", "-output", dir+"/out")
		old := testjob.Read(t, dir+"/out", "")

		o := p.Try(t, "run", "script", "-input", in+"/new", "-output", dir+"/out", "-overwrite")
		assert.NotZero(t, o.Code, line)
		assert.Equal(t, "failed", o.Report.Outcome, line)
		assert.Contains(t, o.Report.Error, want)
		assert.Equal(t, old, testjob.Read(t, dir+"/out", ""), line)

		_, _, err := shell(t, p, "$PROG map script <"+in+"/new")
		assert.Error(t, err, line)
	}
}

func TestARunCleansUpHoweverItIsDisturbed(t *testing.T) {
	p := build(t, probe)
	for name, c := range map[string]struct {
		wrapper string
		disturb func(*os.Process, *os.File) error
		outcome string
		left    []string
	}{
		"two signals, as from timeout": {"env", func(p *os.Process, _ *os.File) error {
			_ = p.Signal(syscall.SIGTERM)
			time.Sleep(20 * time.Millisecond)
			return p.Signal(syscall.SIGTERM)
		}, "failed", []string{"report"}},
		"the reader of stderr leaves": {"env", func(_ *os.Process, stderr *os.File) error { return stderr.Close() }, "succeeded", []string{"out", "report"}},
		"a hang-up under nohup":       {"nohup", func(p *os.Process, _ *os.File) error { return p.Signal(syscall.SIGHUP) }, "succeeded", []string{"out", "report"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			stderr, w, err := os.Pipe()
			require.NoError(t, err)
			defer stderr.Close() //nolint:errcheck // it was only read
			cmd := exec.Command(c.wrapper, p.Path, "run", "script", "-input", "-", "-output", dir+"/out", "-report", dir+"/report")
			cmd.Stdin, cmd.Stderr = strings.NewReader("sleep 1s"), w
			require.NoError(t, cmd.Start())
			require.NoError(t, w.Close())
			_, err = bufio.NewReader(stderr).ReadString('\n')
			require.NoError(t, err)

			require.NoError(t, c.disturb(cmd.Process, stderr))
			assert.Equal(t, c.outcome == "succeeded", cmd.Wait() == nil)
			assert.Equal(t, c.left, entries(t, dir))
			assert.Contains(t, testjob.Read(t, dir, "")["report"], `"outcome": "`+c.outcome)
		})
	}
}
