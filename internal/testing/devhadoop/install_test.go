package devhadoop

import (
	"errors"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCachedBuildsOnceAndForgetsFailures(t *testing.T) {
	for _, name := range []string{"XDG_CACHE_HOME", "HOME", "LocalAppData"} {
		t.Setenv(name, t.TempDir())
	}
	broken := errors.New("broken")
	_, err := cached("x", nil, func(dir string) error {
		return errors.Join(os.WriteFile(filepath.Join(dir, "half"), nil, 0o644), broken)
	})
	require.ErrorIs(t, err, broken)

	var builds atomic.Int32
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() {
			dir, err := cached("x", nil, func(dir string) error {
				builds.Add(1)
				return os.WriteFile(filepath.Join(dir, "whole"), nil, 0o644)
			})
			assert.NoError(t, err)
			assert.FileExists(t, filepath.Join(dir, "whole"))
			assert.NoFileExists(t, filepath.Join(dir, "half"))
		})
	}
	wg.Wait()
	assert.EqualValues(t, 1, builds.Load())
}

func TestInstallWithoutJava(t *testing.T) {
	t.Setenv("JAVA_HOME", t.TempDir())
	_, err := Install(t.Context())
	assert.ErrorIs(t, err, ErrUnavailable)
}
