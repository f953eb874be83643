package devhadoop

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// The descriptors that the supervisor hands to the namespace's first process.
const (
	signalsFD = 3 // one byte a signal; it ends when the supervisor does
	reportFD  = 4 // why setting up failed, or nothing
)

// grace is how long a program has to end once its supervisor is gone.
const grace = 30 * time.Second

func isolate() error {
	if dir := os.Getenv(initVar); dir != "" {
		os.Exit(runInit(dir))
	}
	code, err := supervise()
	if err != nil {
		return fmt.Errorf("%w: no network namespace could be made: %w", ErrUnavailable, err)
	}
	os.Exit(code)
	return nil
}

func self(env string) (*exec.Cmd, error) {
	path, err := os.Executable()
	return &exec.Cmd{
		Path: path, Args: os.Args, Env: append(os.Environ(), env),
		Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr,
	}, err
}

// supervise runs this program as the first process of new namespaces. The one
// for process ids has the kernel end whatever is left when that process does,
// containers included, which leave their parent's session.
func supervise() (code int, err error) {
	dir, err := os.MkdirTemp("", "devcluster")
	if err != nil {
		return 0, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	cmd, err := self(initVar + "=" + dir)
	if err != nil {
		return 0, err
	}
	cmd.SysProcAttr = namespaces()
	signalsR, signalsW, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	defer func() { _ = signalsW.Close() }()
	reportR, reportW, err := os.Pipe()
	if err != nil {
		return 0, errors.Join(err, signalsR.Close())
	}
	defer func() { _ = reportR.Close() }()
	cmd.ExtraFiles = []*os.File{signalsR, reportW}

	signals := make(chan os.Signal, 4)
	signal.Notify(signals, unix.SIGINT, unix.SIGTERM, unix.SIGHUP, unix.SIGQUIT)
	defer signal.Stop(signals)
	if err := errors.Join(cmd.Start(), signalsR.Close(), reportW.Close()); err != nil {
		return 0, err
	}
	done := make(chan struct{})
	defer close(done)
	go relay(signals, signalsW, done)

	report, _ := io.ReadAll(reportR)
	err = cmd.Wait()
	if len(report) > 0 {
		return 0, errors.New(string(report))
	}
	return ExitCode(err), nil
}

func namespaces() *syscall.SysProcAttr {
	attr := &syscall.SysProcAttr{
		Cloneflags: unix.CLONE_NEWNET | unix.CLONE_NEWPID | unix.CLONE_NEWNS | unix.CLONE_NEWUTS,
	}
	if uid, gid := os.Geteuid(), os.Getegid(); uid != 0 {
		// The user stays who they are, which is who Hadoop takes them for.
		attr.Cloneflags |= unix.CLONE_NEWUSER
		attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}}
		attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}}
		attr.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN}
	}
	return attr
}

// relay passes signals inwards, and hangs up if this process is orphaned: go run
// and go test cannot pass on a SIGKILL.
func relay(signals <-chan os.Signal, to io.WriteCloser, done <-chan struct{}) {
	parent := os.Getppid()
	tick := time.NewTicker(200 * time.Millisecond)
	defer tick.Stop()
	for os.Getppid() == parent {
		select {
		case sig := <-signals:
			if sig == unix.SIGINT {
				if inForeground() {
					continue // the terminal has already told everyone
				}
				sig = unix.SIGTERM
			}
			_, _ = to.Write([]byte{byte(sig.(syscall.Signal))})
		case <-tick.C:
		case <-done:
			return
		}
	}
	_ = to.Close()
}

func inForeground() bool {
	tty, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer func() { _ = tty.Close() }()
	group, err := unix.IoctlGetUint32(int(tty.Fd()), unix.TIOCGPGRP)
	return err == nil && int(group) == unix.Getpgrp()
}

// runInit is the namespace's first process: it prepares the namespace, runs the
// program once more, and collects orphans until that ends.
func runInit(dir string) int {
	defer func() { _ = os.RemoveAll(dir) }() // the supervisor may be gone
	unix.CloseOnExec(signalsFD)
	unix.CloseOnExec(reportFD)
	signal.Notify(make(chan os.Signal, 1), unix.SIGINT, unix.SIGTERM, unix.SIGHUP, unix.SIGQUIT)

	report := os.NewFile(reportFD, "report")
	program, err := startProgram(dir)
	if err != nil {
		fmt.Fprint(report, err)
		return 1
	}
	_ = report.Close()

	go func() {
		signals, sig := os.NewFile(signalsFD, "signals"), []byte{0}
		for {
			if _, err := signals.Read(sig); err != nil {
				break
			}
			_ = program.Signal(syscall.Signal(sig[0]))
		}
		_ = program.Signal(unix.SIGTERM)
		time.Sleep(grace)
		_ = program.Kill()
	}()
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, 0, nil)
		if pid == program.Pid {
			return statusCode(status)
		}
		if err != nil && err != unix.EINTR {
			return 1
		}
	}
}

func startProgram(dir string) (*os.Process, error) {
	if os.Getpid() != 1 {
		return nil, errors.New(initVar + " is set outside a new namespace")
	}
	runtime.LockOSThread() // capabilities belong to a thread
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return nil, fmt.Errorf("making mounts private: %w", err)
	}
	if err := unix.Mount("proc", "/proc", "proc", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, ""); err != nil {
		return nil, fmt.Errorf("mounting /proc: %w", err)
	}
	// Daemons tell each other this name, so it must lead to loopback.
	if err := unix.Sethostname([]byte("localhost")); err != nil {
		return nil, fmt.Errorf("setting the host name: %w", err)
	}
	if err := nameHosts(dir); err != nil {
		return nil, fmt.Errorf("giving the namespace its own /etc/hosts: %w", err)
	}
	if err := raiseLoopback(); err != nil {
		return nil, fmt.Errorf("bringing up loopback: %w", err)
	}
	if err := unix.Prctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0); err != nil {
		return nil, fmt.Errorf("dropping capabilities: %w", err)
	}
	if err := os.Unsetenv(initVar); err != nil {
		return nil, err
	}
	cmd, err := self(dirVar + "=" + dir)
	if err != nil {
		return nil, err
	}
	err = cmd.Start()
	return cmd.Process, err
}

// nameHosts adds the hosts of a Topology to /etc/hosts, for this namespace alone.
func nameHosts(dir string) error {
	known, err := os.ReadFile("/etc/hosts")
	if err != nil {
		return err
	}
	name := filepath.Join(dir, "hosts")
	// Ours come first, in case the machine knows a master of its own.
	if err := os.WriteFile(name, append([]byte(hostsFile()), known...), 0o644); err != nil {
		return err
	}
	return unix.Mount(name, "/etc/hosts", "", unix.MS_BIND, "")
}

func raiseLoopback() error {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(fd) }()
	req, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	req.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK | unix.IFF_RUNNING)
	return unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, req)
}

// ownGroup keeps a terminal's interrupt from a daemon, so that the command it
// was meant for still has a cluster to clean up on.
func ownGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

func freeze(p *os.Process) error {
	if err := p.Signal(unix.SIGSTOP); err != nil {
		return err
	}
	// Threads stop one by one; this returns when the last has.
	return unix.Waitid(unix.P_PID, p.Pid, new(unix.Siginfo), unix.WSTOPPED|unix.WEXITED|unix.WNOWAIT, nil)
}

func thaw(p *os.Process) error { return p.Signal(unix.SIGCONT) }

// killTree kills a process and its descendants. Containers have sessions of their
// own, so no signal to a group would reach them.
func killTree(p *os.Process) error {
	if err := freeze(p); err != nil { // so that it starts no more
		return err
	}
	children := map[int][]int{}
	stats, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, name := range stats {
		stat, _ := os.ReadFile(name) // it may have ended
		var pid, parent int
		var state string
		_, _ = fmt.Sscan(string(stat), &pid)
		if _, err := fmt.Sscan(string(stat[bytes.LastIndexByte(stat, ')')+1:]), &state, &parent); err == nil {
			children[parent] = append(children[parent], pid)
		}
	}
	for pids := children[p.Pid]; len(pids) > 0; pids = append(pids[1:], children[pids[0]]...) {
		_ = unix.Kill(pids[0], unix.SIGKILL)
	}
	return p.Kill()
}
