// Package peertest gives tests Airflow, and other programs that read and write Parquet:
// pyarrow, DuckDB and Polars. They are in Python environments in the user's cache folder.
package peertest

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

var (
	parquet = sync.OnceValues(func() (string, error) { return install("pyarrow==27.0.0", "duckdb==2.0.1", "polars==2.2.0") })
	// Most of Airflow is never imported, so compiling it would waste a minute.
	airflow = sync.OnceValues(func() (string, error) { return install("--no-compile", "apache-airflow==3.3.2") })
)

// InstallAirflow is for a TestMain that is about to lose the network. [Airflow] reports a failure.
func InstallAirflow() { _, _ = airflow() }

// Airflow gives a Python interpreter that has Airflow. It skips or fails as [Python] does.
func Airflow(t testing.TB) string {
	t.Helper()
	return need(t, airflow)
}

func need(t testing.TB, installed func() (string, error)) (python string) {
	t.Helper()
	if testing.Short() {
		t.Skip("needs Python's libraries")
	}
	dir, err := installed()
	if err != nil && os.Getenv("CI") != "true" {
		t.Skip(err)
	}
	require.NoError(t, err)
	return interpreter(dir)
}

// Python runs a script and returns what it prints. The test is skipped under -short, and
// where the packages cannot be installed; with CI=true the second is a failure.
func Python(t testing.TB, args ...string) []byte {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), need(t, parquet), args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	require.NoError(t, err, stderr.String())
	return out
}

func interpreter(dir string) string {
	if runtime.GOOS == "windows" {
		return filepath.Join(dir, "Scripts", "python.exe")
	}
	return filepath.Join(dir, "bin", "python")
}

func install(packages ...string) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	sum := sha256.Sum256(fmt.Append(nil, packages))
	dir := filepath.Join(cache, "sluice", fmt.Sprintf("python-%x", sum[:4]))
	if _, err := os.Stat(interpreter(dir)); err == nil {
		return dir, nil
	}
	// It is made elsewhere and renamed, since other packages' tests may be making it too.
	draft := fmt.Sprintf("%s.%d", dir, os.Getpid())
	defer func() { _ = os.RemoveAll(draft) }()
	for _, args := range [][]string{{"python3", "-m", "venv", draft}, append([]string{interpreter(draft), "-m", "pip", "install", "-q"}, packages...)} {
		if out, err := exec.Command(args[0], args[1:]...).CombinedOutput(); err != nil {
			return "", fmt.Errorf("%s: %w\n%s", strings.Join(args, " "), err, out)
		}
	}
	_ = os.Rename(draft, dir) // it fails if another has won
	_, err = os.Stat(interpreter(dir))
	return dir, err
}
