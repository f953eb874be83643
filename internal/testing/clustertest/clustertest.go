// Package clustertest tests job binaries from end to end on real Hadoop. Its
// tests share one cluster, on which a job costs a quarter of a minute: prefer the
// local job runner, and fold several checks into one job.
package clustertest

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/internal/testing/hadooptest"
	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/streaming/hdfs"
)

var (
	binaries string
	builds   sync.Map // of func() (string, error), by package and environment
)

type suite struct{ *testing.M }

func (s suite) Run() int {
	var err error
	if binaries, err = os.MkdirTemp("", "clustertest"); err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(binaries) }()
	return s.M.Run()
}

// Main is the package's TestMain.
func Main(m *testing.M) { hadooptest.Main(suite{m}) }

// Program is a job binary, and the Hadoop that it is to use.
type Program struct {
	Path string
	Env  []string // added to the test's own
	Dir  string
}

// Build builds a package of this module, such as "examples/movies", once. It is
// static unless env says otherwise. h may be nil.
func Build(t testing.TB, h *hadooptest.Hadoop, pkg string, env ...string) Program {
	t.Helper()
	build, _ := builds.LoadOrStore(pkg+strings.Join(env, " "), sync.OnceValues(func() (string, error) {
		path := filepath.Join(binaries, rand.Text(), filepath.Base(pkg))
		cmd := exec.Command("go", "build", "-buildvcs=false", "-o", path, "github.com/sluice/sluice/"+pkg)
		// With no symbols it is quicker to link, and to ship.
		defaults := []string{"CGO_ENABLED=0", "GOFLAGS=" + goFlags() + " -ldflags=-s"}
		cmd.Env, cmd.Stderr = slices.Concat(os.Environ(), defaults, env), os.Stderr
		return path, cmd.Run()
	}))
	path, err := build.(func() (string, error))()
	require.NoError(t, err, "building %s", pkg)
	p := Program{Path: path, Dir: t.TempDir()}
	if h != nil {
		p.Env = h.Env()
	}
	return p
}

// goFlags are those of the environment or of `go env -w`.
var goFlags = sync.OnceValue(func() string {
	flags, _ := exec.Command("go", "env", "GOFLAGS").Output() // go build will say what is wrong
	return strings.TrimSpace(string(flags))
})

// With returns the program with more environment variables.
func (p Program) With(env ...string) Program {
	p.Env = slices.Concat(p.Env, env)
	return p
}

// Outcome is how a command ended.
type Outcome struct {
	Code           int
	Stdout, Stderr string
	Report         Report
}

// Report is what -report wrote.
type Report struct {
	Outcome, Error, ID, URL string
	Counters                map[string]map[string]int64
	mapreduce.Stats
}

// Running is a command that has been started.
type Running struct {
	*exec.Cmd
	stdout, stderr bytes.Buffer
	report         string
}

// Start starts run or submit, adding -report. It gets SIGTERM when the test ends.
func (p Program) Start(t testing.TB, stdin io.Reader, args ...string) *Running {
	t.Helper()
	r := &Running{report: filepath.Join(t.TempDir(), "report.json")}
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute)
	t.Cleanup(cancel)
	r.Cmd = exec.CommandContext(ctx, p.Path, append(slices.Clip(args), "-report", r.report)...)
	r.Cancel, r.WaitDelay = func() error { return r.Process.Signal(syscall.SIGTERM) }, time.Minute
	r.Env, r.Dir, r.Stdin, r.Stdout, r.Stderr = append(os.Environ(), p.Env...), p.Dir, stdin, &r.stdout, &r.stderr
	require.NoError(t, r.Start())
	return r
}

// End waits for the command.
func (r *Running) End(t testing.TB) Outcome {
	t.Helper()
	_ = r.Wait() // the exit code says it
	o := Outcome{Code: r.ProcessState.ExitCode(), Stdout: r.stdout.String(), Stderr: r.stderr.String()}
	if data, _ := os.ReadFile(r.report); len(data) > 0 {
		require.NoError(t, json.Unmarshal(data, &o.Report))
	}
	return o
}

// Try runs a command to its end.
func (p Program) Try(t testing.TB, args ...string) Outcome {
	t.Helper()
	return p.Start(t, nil, args...).End(t)
}

// Must runs a command that must succeed.
func (p Program) Must(t testing.TB, args ...string) Outcome {
	t.Helper()
	o := p.Try(t, args...)
	require.Zero(t, o.Code, o.Stderr)
	return o
}

// Folder names a folder on HDFS that no other test uses.
func Folder(h *hadooptest.Hadoop) string { return "hdfs://" + h.NameNode + "/test/" + rand.Text() }

// Storage opens the local disk and h's HDFS.
func Storage(t testing.TB, h *hadooptest.Hadoop) storage.Mux {
	store := hdfs.New(hdfs.Options{ConfDir: h.ConfDir, Timeout: 2 * time.Minute})
	t.Cleanup(func() { _ = store.Close() })
	return storage.Mux{"hdfs": store}
}

// Write makes files below dir, which is local or on HDFS, and returns dir. Each
// is compressed as its name says.
func Write(t testing.TB, h *hadooptest.Hadoop, dir string, files map[string]string) string {
	t.Helper()
	store := Storage(t, h)
	for name, text := range files {
		file, err := storage.Create(t.Context(), store, storage.Join(dir, name))
		require.NoError(t, err)
		_, err = io.WriteString(file, text)
		require.NoError(t, err)
		require.NoError(t, file.Close())
	}
	return dir
}

// Read gives every file below dir, hidden ones too, decompressed. An empty folder
// is a name that ends in a slash.
func Read(t testing.TB, h *hadooptest.Hadoop, dir string) map[string]string {
	t.Helper()
	store, files := Storage(t, h), map[string]string{}
	for dirs := []string{""}; len(dirs) > 0; dirs = dirs[1:] {
		infos, err := store.List(t.Context(), storage.Join(dir, dirs[0]))
		require.NoError(t, err)
		if len(infos) == 0 && dirs[0] != "" {
			files[dirs[0]+"/"] = ""
		}
		for _, info := range infos {
			name := storage.Join(dirs[0], info.Name())
			if info.IsDir() {
				dirs = append(dirs, name)
				continue
			}
			source := storage.Split{File: storage.File{Path: storage.Join(dir, name)}}.Source(t.Context(), store)
			r, err := source.Open(0)
			require.NoError(t, err)
			text, err := io.ReadAll(r)
			require.NoError(t, err)
			require.NoError(t, source.Close())
			files[name] = string(text)
		}
	}
	return files
}
