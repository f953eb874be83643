package column

import (
	"encoding/base64"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go/format"
	"github.com/stretchr/testify/require"
)

func FuzzArrowSchema(f *testing.F) {
	// From pyarrow, for a duration in seconds and a list of durations in milliseconds.
	const encoded = "/////8gAAAAQAAAAAAAKAAwABgAFAAgACgAAAAABBAAMAAAACAAIAAAABAAIAAAABAAAAAIAAABsAAAABAAAAKz///8AAAEMFAAAABgAAAAEAAAAAQAAABAAAAABAAAAYgAAANj////U////AAABEhAAAAAcAAAABAAAAAAAAAAEAAAAaXRlbQAAAAAEAAQABAAAABAAFAAIAAYABwAMAAAAEAAQAAAAAAABEhAAAAAYAAAABAAAAAAAAAABAAAAYQAGAAgABgAGAAAAAAAAAA=="
	mark := func(encoded string) []*Node {
		s := Schema{Columns: []*Node{{Type: format.Int64}, {Type: format.Int64}}, elements: make([]format.SchemaElement, 5)}
		s.markDurations(encoded)
		return s.Columns
	}
	columns := mark(encoded)
	require.Equal(f, []time.Duration{time.Second, time.Millisecond}, []time.Duration{columns[0].Unit, columns[1].Unit})
	seed, err := base64.StdEncoding.DecodeString(encoded)
	require.NoError(f, err)
	f.Add(seed)
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, n := range mark(base64.StdEncoding.EncodeToString(data)) {
			require.Equal(t, n.Logical == Duration, n.Unit > 0)
		}
	})
}
