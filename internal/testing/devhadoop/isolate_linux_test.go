package devhadoop

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const roleVar = "DEVHADOOP_TEST_ISOLATED"

func TestMain(m *testing.M) {
	if os.Getenv(roleVar) != "" {
		if err := isolatedProgram(); err != nil {
			fmt.Println(err)
		}
		os.Exit(7)
	}
	os.Exit(m.Run())
}

// isolatedProgram starts a process that leaves its session, as a container does,
// describes its surroundings, and waits for the end of its input.
func isolatedProgram() error {
	if err := Isolate(); err != nil {
		return err
	}
	stray := exec.Command("sleep", "600")
	stray.Stdout, stray.SysProcAttr = os.Stdout, &syscall.SysProcAttr{Setsid: true}
	if err := stray.Start(); err != nil {
		return err
	}
	addresses, err := net.InterfaceAddrs()
	if err != nil {
		return err
	}
	addresses = slices.DeleteFunc(addresses, func(a net.Addr) bool { return a.String() == "::1/128" })
	fmt.Println(addresses, os.Getenv(dirVar))
	_, err = io.Copy(io.Discard, os.Stdin)
	return err
}

func TestIsolateLeavesNothingBehind(t *testing.T) {
	self, err := os.Executable()
	require.NoError(t, err)
	for _, tc := range []struct {
		name   string
		args   []string
		signal syscall.Signal
		code   int
	}{
		{"the program ends", []string{self}, 0, 7},
		{"terminated", []string{self}, syscall.SIGTERM, 143},
		{"interrupted", []string{self}, syscall.SIGINT, 143},
		{"killed", []string{self}, syscall.SIGKILL, 137},
		{"its parent is killed", []string{"sh", "-c", `"$0"; exit`, self}, syscall.SIGKILL, 137},
	} {
		t.Run(tc.name, func(t *testing.T) {
			t.Parallel()
			stdin, input, err := os.Pipe()
			require.NoError(t, err)
			defer func() { _, _ = stdin.Close(), input.Close() }()
			cmd := exec.Command(tc.args[0], tc.args[1:]...)
			cmd.Env = append(os.Environ(), roleVar+"=1", dirVar+"=")
			cmd.Stdin, cmd.SysProcAttr = stdin, &syscall.SysProcAttr{Setsid: true} // away from any terminal
			pipe, err := cmd.StdoutPipe()
			require.NoError(t, err)
			require.NoError(t, pipe.(*os.File).SetReadDeadline(time.Now().Add(2*time.Minute)))
			require.NoError(t, cmd.Start())
			stdout := bufio.NewReader(pipe)
			line, err := stdout.ReadString('\n')
			require.NoError(t, err)
			if strings.HasPrefix(line, ErrUnavailable.Error()) && os.Getenv("CI") != "true" {
				t.Skip(line, cmd.Wait())
			}
			addresses, dir, _ := strings.Cut(strings.TrimSpace(line), " ")
			require.Equal(t, "[127.0.0.1/8]", addresses, line)
			require.DirExists(t, dir)

			if tc.signal == 0 {
				require.NoError(t, input.Close())
			} else {
				require.NoError(t, cmd.Process.Signal(tc.signal))
			}
			_, err = io.ReadAll(stdout)
			require.NoError(t, err, "the output ends once every process has")
			assert.Equal(t, tc.code, ExitCode(cmd.Wait()))
			assert.NoDirExists(t, dir)
		})
	}
}

func TestNoClusterOutsideIsolation(t *testing.T) {
	t.Setenv(dirVar, "")
	_, err := new(Installation).NewCluster(nil)
	assert.ErrorContains(t, err, "only starts after Isolate")
}
