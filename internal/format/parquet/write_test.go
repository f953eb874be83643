package parquet

import (
	"bytes"
	"fmt"
	"io/fs"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAFileDoesNotDependOnThoseWrittenBeforeIt(t *testing.T) {
	type row struct {
		ID   int
		Town string
		Note *string
		Tags []int
	}
	write := func(c Codec[row], rows, distinct int, compression string) []byte {
		var file bytes.Buffer
		w, err := c.Create(&file, compression)
		require.NoError(t, err)
		for i := range rows {
			r := row{ID: rows + i%distinct, Town: fmt.Sprint(rows, " town ", i%distinct), Tags: make([]int, i%3)}
			if i%4 > 0 {
				r.Note = &r.Town
			}
			require.NoError(t, w.Write(&r))
		}
		require.NoError(t, w.Close())
		require.ErrorIs(t, w.Write(&row{}), fs.ErrClosed, "its buffers may be another file's")
		require.ErrorIs(t, w.Close(), fs.ErrClosed)
		return file.Bytes()
	}
	used, err := For[row]()
	require.NoError(t, err)
	for _, f := range []struct {
		rows, distinct int
		compression    string
	}{{9000, 50, "snappy"}, {300, 300, "zstd"}, {0, 1, "snappy"}, {500, 7, "none"}, {9000, 9000, "snappy"}, {1, 1, "gzip"}} {
		fresh, err := For[row]()
		require.NoError(t, err)
		require.True(t, bytes.Equal(write(fresh, f.rows, f.distinct, f.compression), write(used, f.rows, f.distinct, f.compression)), "%+v", f)
	}
}
