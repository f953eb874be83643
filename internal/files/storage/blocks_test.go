package storage

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/klauspost/compress/snappy"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func unpack(t testing.TB, ext string, data []byte) (string, error) {
	return readAll(Stream(t.Context(), "f"+ext, bytes.NewReader(data)), 0)
}

// Hadoop 3.4.2's codecs wrote testdata/small.* with a buffer of 512 bytes: 100 lines one at
// a time, which makes blocks of one chunk, and 100 at once, which makes one block of several.
func TestReadsWhatHadoopsCodecsWrite(t *testing.T) {
	var want strings.Builder
	for i := range 200 {
		fmt.Fprintln(&want, "line", i)
	}
	for _, ext := range []string{".snappy", ".lz4"} {
		t.Run(ext, func(t *testing.T) {
			data, err := os.ReadFile("testdata/small" + ext)
			require.NoError(t, err)
			got, err := unpack(t, ext, data)
			require.NoError(t, err)
			assert.Equal(t, want.String(), got)

			whole := 0
			for n := 1; n < len(data); n++ {
				if got, err := unpack(t, ext, data[:n]); err != nil {
					require.ErrorContains(t, err, "is cut off", n)
				} else {
					whole++
					require.True(t, strings.HasSuffix(got, "\n"), "cut at %d, which is not between blocks", n)
				}
			}
			assert.LessOrEqual(t, whole, 4, "the file has four blocks")

			got, err = unpack(t, ext, make([]byte, 4)) // no data
			assert.NoError(t, err)
			assert.Empty(t, got)
		})
	}
}

func TestReadsEveryFormOfFrame(t *testing.T) {
	text := numbers(300_000)
	var framed bytes.Buffer
	w := snappy.NewBufferedWriter(&framed)
	_, err := w.Write([]byte(text))
	require.NoError(t, err)
	require.NoError(t, w.Close())
	got, err := unpack(t, ".snappy", framed.Bytes())
	assert.NoError(t, err)
	assert.True(t, text == got)
	_, err = unpack(t, ".snappy", framed.Bytes()[:framed.Len()-1])
	assert.Error(t, err)

	for _, args := range [][]string{{"lz4", "-l"}, {"lz4", "-B4", "-BD", "-BX"}, {"xz", "-T2", "--block-size=100000"}, {"xz", "--check=sha256"}} {
		got, err := unpack(t, "."+args[0], command(t, []byte(text), args[0], append(args[1:], "-c")...))
		assert.NoError(t, err, args)
		assert.True(t, text == got, args)
	}
	_, err = unpack(t, ".xz", command(t, []byte(text), "xz", "--lzma2=preset=0,dict=192MiB", "-T1", "-c"))
	assert.ErrorContains(t, err, "dictionary size")
}

func FuzzHadoopBlocks(f *testing.F) {
	for _, ext := range []string{".snappy", ".lz4"} {
		data, err := os.ReadFile("testdata/small" + ext)
		require.NoError(f, err)
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, ext := range []string{".snappy", ".lz4", ".xz"} {
			got, err := unpack(t, ext, data)
			if err == nil && len(data) >= 4 && data[0] == 0 {
				require.GreaterOrEqual(t, len(got), int(binary.BigEndian.Uint32(data)), "the first block is short")
			}
		}
	})
}
