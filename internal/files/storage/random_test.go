package storage

import (
	"os"
	"strings"
	"sync"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/files/memfs"
	"github.com/sluice/sluice/mapreduce"
)

func TestRandomAccess(t *testing.T) {
	text := numbers(3000)
	for name, store := range map[string]mapreduce.Storage{t.TempDir() + "/f": Disk{}, memfs.Root + "f": &memfs.FS{}} {
		_, err := WriteFile(t.Context(), store, name, strings.NewReader(text))
		require.NoError(t, err)
		files, err := List(t.Context(), store, []string{name})
		require.NoError(t, err)
		require.NoError(t, Pin(t.Context(), store, files))
		s := Plan(files, mapreduce.ByOffset, 1000)[1].Source(t.Context(), store)
		r, err := mapreduce.RandomAccess(s)
		require.NoError(t, err)
		require.NoError(t, iotest.TestReader(r, []byte(text)))
		outer, _, _ := r.Outer()
		assert.Equal(t, IsURL(name), outer.(*randomReader).SharesPoorly())
		var wg sync.WaitGroup
		for i := range 2 * maxIdle {
			wg.Go(func() {
				buf := make([]byte, 10)
				_, err := r.ReadAt(buf, int64(i*20))
				assert.NoError(t, err)
				assert.Equal(t, text[i*20:][:10], string(buf))
			})
		}
		wg.Wait()

		require.NoError(t, store.RemoveAll(t.Context(), name))
		_, err = r.ReadAt(make([]byte, 1), 2003)
		assert.ErrorContains(t, err, "was removed")
		_ = s.Close()
	}
}

func TestRandomAccessRefusesStreamsAndCompressedFiles(t *testing.T) {
	tree(t)
	_, err := mapreduce.RandomAccess(Stream(t.Context(), "f", os.Stdin))
	assert.ErrorContains(t, err, "save it as a file")
	_, err = mapreduce.RandomAccess(source(t, "f.gz", pack(t, ".gz", "x")))
	assert.ErrorContains(t, err, "decompress the file")
}
