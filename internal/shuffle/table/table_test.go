package table_test

import (
	"encoding/binary"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/shuffle/table"
)

func TestCountsLikeMap(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	var tab table.Table
	tab.Init(unsafe.Sizeof(0))
	defer tab.Free()
	for _, records := range []int{0, 100, 100_000, 1000, 1000} {
		want := map[string]int{}
		for left := records; left > 0; {
			n := min(left, r.IntN(table.BatchSize+1))
			left -= n
			var fresh uint64
			for i := range uint(n) {
				w := r.Uint64N(uint64(records))
				key := string(binary.BigEndian.AppendUint64(nil, w))
				if r.IntN(3) == 0 {
					tab.PutWord(i, w)
				} else {
					key = key[w%9:] + strings.Repeat("\x00", int(w%30+w%2*w%100))
					tab.Put(i, key)
				}
				if want[key]++; want[key] == 1 {
					fresh |= 1 << i
				}
			}
			require.Equal(t, fresh, tab.Find(n))
			for _, p := range tab.Found[:n] {
				*(*int)(p)++
			}
			tab.EndBatch()
		}
		require.Equal(t, len(want), tab.Len())
		got := map[string]int{}
		tab.Drain(func(key []byte, value unsafe.Pointer) { got[string(key)] = *(*int)(value) })
		require.True(t, maps.Equal(want, got), "%d records", records)
	}
}
