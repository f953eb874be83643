// Package s3test gives tests a real S3 server, versitygw, and a proxy that spoils
// its replies. A test is skipped under -short, and where the server cannot be had;
// with CI=true the second is a failure.
package s3test

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/lockedfile"
	"github.com/stretchr/testify/require"
)

const (
	version = "v1.8.0"
	// Bucket is the URL of the server's one bucket.
	Bucket = "s3://bucket"
	// Secret is the secret key, which must show nowhere.
	Secret = "not-a-real-secret-key"
	keyID  = "test"
)

var install = sync.OnceValues(func() (string, error) {
	cache, err := os.UserCacheDir()
	dir := filepath.Join(cache, "sluice", "versitygw-"+version)
	if err := errors.Join(err, os.MkdirAll(dir, 0o755)); err != nil {
		return "", err
	}
	unlock, err := lockedfile.MutexAt(filepath.Join(dir, "lock")).Lock()
	if err != nil {
		return "", err
	}
	defer unlock()
	program := filepath.Join(dir, "versitygw")
	if _, err := os.Stat(program); err == nil {
		return program, nil
	}
	cmd := exec.Command("go", "install", "github.com/versity/versitygw/cmd/versitygw@"+version)
	cmd.Env = append(os.Environ(), "GOBIN="+filepath.Join(dir, "draft"))
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("installing versitygw: %w\n%s", err, out)
	}
	return program, os.Rename(filepath.Join(dir, "draft", "versitygw"), program)
})

// Install builds the server into the user's cache folder, if it is not there. A
// TestMain calls it while there is a network, before hadooptest.Main takes that away.
func Install() {
	if flag.Parse(); !testing.Short() {
		_, _ = install() // Start reports a failure
	}
}

// checkOffline keeps a client that has lost its settings from reaching any other host.
func checkOffline() error {
	interfaces, err := net.Interfaces()
	for _, i := range interfaces {
		if i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0 {
			return errors.New("S3 is only tested in a network namespace that has nothing but loopback, as hadooptest.Main makes")
		}
	}
	return err
}

// Server is a running server, or a proxy of one.
type Server struct {
	URL string
	// Dir holds the bucket's objects, as files.
	Dir string
}

// Start starts a server that ends with the test. flags go before its "posix" command.
func Start(t testing.TB, flags ...string) Server {
	t.Helper()
	if testing.Short() {
		t.Skip("-short: this test starts an S3 server")
	}
	program, err := install()
	if err = errors.Join(err, checkOffline()); err != nil && os.Getenv("CI") != "true" {
		t.Skip(err)
	}
	require.NoError(t, err)
	root := t.TempDir()
	s := Server{Dir: filepath.Join(root, "bucket")}
	require.NoError(t, os.Mkdir(s.Dir, 0o755))
	free, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	address := free.Addr().String()
	require.NoError(t, free.Close())
	cmd := exec.Command(program, append(append([]string{"--port", address, "--quiet", "--keep-alive"}, flags...), "posix", root)...)
	cmd.Env, cmd.Stderr = []string{"ROOT_ACCESS_KEY=" + keyID, "ROOT_SECRET_KEY=" + Secret}, os.Stderr
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	require.Eventually(t, func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	}, time.Minute, 5*time.Millisecond, "versitygw does not listen")
	s.URL = "http://" + address
	return s
}

// Env lists the variables that send a client to s, and nowhere else.
func (s Server) Env() []string {
	return []string{
		"AWS_ENDPOINT_URL=" + s.URL, "AWS_ENDPOINT_URL_S3=" + s.URL, "AWS_REGION=us-east-1", "AWS_PROFILE=",
		"AWS_ACCESS_KEY_ID=" + keyID, "AWS_SECRET_ACCESS_KEY=" + Secret, "AWS_SESSION_TOKEN=",
		"AWS_EC2_METADATA_DISABLED=true", "AWS_CONFIG_FILE=" + os.DevNull, "AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull,
	}
}

// Setenv puts Env into the test's own process.
func (s Server) Setenv(t testing.TB) {
	for _, v := range s.Env() {
		name, value, _ := strings.Cut(v, "=")
		t.Setenv(name, value)
	}
}

// uploadsDir is where the server keeps the multipart uploads, as OBJECT/UPLOAD/PART.
const uploadsDir = ".sgwtmp"

// Pending lists the unfinished uploads, as the server's own folder shows them.
func (s Server) Pending(t testing.TB) []string {
	uploads, err := filepath.Glob(filepath.Join(s.Dir, uploadsDir, "multipart", "*", "*"))
	require.NoError(t, err)
	return uploads
}

// Files gives the text of each object below dir, from the server's own folder.
func (s Server) Files(t testing.TB, dir string) map[string]string {
	t.Helper()
	files, root := map[string]string{}, os.DirFS(filepath.Join(s.Dir, dir))
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case name == uploadsDir:
			return fs.SkipDir
		case err != nil || entry.IsDir():
			return err
		}
		text, err := fs.ReadFile(root, name)
		files[name] = string(text)
		return err
	})
	if !errors.Is(err, fs.ErrNotExist) {
		require.NoError(t, err)
	}
	return files
}
