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
	tab.Init(unsafe.Sizeof(0), 64<<10)
	defer tab.Free()
	for _, records := range []int{0, 100, 100_000, 1000, 1000} {
		want := map[string]int{}
		for left := records; left > 0; {
			n := min(left, r.IntN(table.BatchSize+1))
			left -= n
			var keys table.Keys
			fresh := make([]bool, n)
			for i := range n {
				w := r.Uint64N(uint64(records))
				key := string(binary.BigEndian.AppendUint64(nil, w))
				if r.IntN(3) > 0 {
					key = key[w%9:] + strings.Repeat("\x00", int(w%30+w%2*w%100))
				}
				keys.Stage(uint(i), append(keys.Staged, key...))
				if tab.IsCold() && r.IntN(20) == 0 {
					tab.Warm(&keys, i+1)
				}
				want[key]++
				fresh[i] = want[key] == 1
			}
			tab.Find(&keys, n)
			for i, e := range tab.Found[:n] {
				if e.Added() != fresh[i] {
					t.Fatalf("%q: added is %v", keys.At(i), e.Added())
				}
				*(*int)(tab.Value(e))++
			}
		}
		require.Equal(t, len(want), tab.Len())
		got := map[string]int{}
		tab.Drain(func(key []byte, value unsafe.Pointer) { got[string(key)] = *(*int)(value) })
		require.True(t, maps.Equal(want, got), "%d records", records)
	}
}
