package storage

import (
	"bytes"
	"context"
	"io"
	"math/rand/v2"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/shuffle/mem"
	"github.com/sluice/sluice/mapreduce"
)

// ranged serves one text under every name, and counts what it is asked for.
type ranged struct {
	mapreduce.Storage
	data            []byte
	requests, bytes atomic.Int64
}

func newRanged(size int) (*ranged, File) {
	r := &ranged{data: make([]byte, size)}
	_, _ = rand.NewChaCha8([32]byte{}).Read(r.data)
	return r, File{Path: "bucket://b/file", Size: int64(size), Version: Version{ETag: "1"}}
}

func (r *ranged) ReadRange(ctx context.Context, _, _ string, p []byte, offset int64) error {
	r.requests.Add(1)
	r.bytes.Add(int64(copy(p, r.data[offset:offset+int64(len(p))])))
	return ctx.Err()
}

func inSeries(f File, size int64) []Split {
	splits := Plan([]File{f}, mapreduce.ByLine, size)
	InOrder(len(splits), func(i int) *Split { return &splits[i] })
	return splits
}

func TestFetchedSplitsGiveTheFilesBytes(t *testing.T) {
	store, file := newRanged(9<<20 + 7)
	random := rand.New(rand.NewPCG(1, 2))
	for range 20 {
		gate, splits := mem.NewGate(1, 1<<(20+random.IntN(8))), inSeries(file, 100<<10+random.Int64N(5<<20))
		for i := range splits {
			j := min(i+random.IntN(2), len(splits)-1) // tasks start a little out of order
			splits[i], splits[j] = splits[j], splits[i]
			task, end := context.WithCancel(t.Context())
			task, ticket, err := gate.Enter(task, 0)
			require.NoError(t, err)
			s := splits[i]
			source := s.Source(task, store)
			for _, span := range [][2]int64{{0, 100}, {s.Start, s.Len() + random.Int64N(4*overhang)}, {random.Int64N(file.Size), 1 << 20}} {
				r, err := source.Open(span[0])
				require.NoError(t, err)
				got, err := io.ReadAll(io.LimitReader(r, span[1]))
				require.NoError(t, err)
				require.True(t, bytes.Equal(store.data[span[0]:min(span[0]+span[1], file.Size)], got), "from %d", span[0])
			}
			require.NoError(t, source.Close())
			ticket.Leave()
			end()
		}
	}
}

func TestFetchingAheadStaysWithinTheTasksMemory(t *testing.T) {
	const memory = 3 << 20
	store, file := newRanged(16 << 20)
	task, _, err := mem.NewGate(1, memory).Enter(t.Context(), 0)
	require.NoError(t, err)
	splits := inSeries(file, 4<<20)
	for _, s := range splits {
		source := s.Source(task, store)
		r, err := source.Open(s.Start)
		require.NoError(t, err)
		for read := s.Start; read < s.Start+s.Len(); read += 1 << 18 {
			_, err = io.CopyN(io.Discard, r, 1<<18)
			require.NoError(t, err)
			require.Less(t, store.bytes.Load()-read, int64(memory))
		}
		if s.End < file.Size {
			assert.NotEmpty(t, s.series.heads, "the next split is on its way")
		}
		require.NoError(t, source.Close())
	}
	assert.LessOrEqual(t, store.bytes.Load(), file.Size+int64(len(splits))*overhang, "nothing is fetched twice")
}

func TestRandomReadsFetchOnlyWhatIsAskedForOrExpected(t *testing.T) {
	store, file := newRanged(4 << 20)
	splits := inSeries(file, 2<<20)
	for _, s := range splits {
		source := s.Source(t.Context(), store)
		r, err := source.RandomAccess()
		require.NoError(t, err)
		outer, _, _ := r.Outer()
		outer.(*rangeReader).Expect([][2]int64{{1000, 1300}, {5000, 5200}, {-1, 5}, {0, file.Size + 1}})
		for _, offset := range []int64{file.Size - 100, 1000, 5000, 1100, 5100, 1200, 7} {
			got := make([]byte, 100)
			_, err := r.ReadAt(got, offset)
			require.NoError(t, err)
			require.Equal(t, store.data[offset:offset+100], got)
		}
		require.NoError(t, source.Close())
	}
	assert.EqualValues(t, 1+3*len(splits), store.requests.Load(), "one for the footer; for each split, one for each range and one for the stray read")
	assert.EqualValues(t, 100+600*len(splits), store.bytes.Load())
}
