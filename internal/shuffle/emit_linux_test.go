package shuffle_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/sluice/sluice/internal/shuffle"
	"github.com/sluice/sluice/internal/shuffle/mem"
)

func TestEmitStaysWithinTheKeysPage(t *testing.T) {
	size := os.Getpagesize()
	pages, err := unix.Mmap(-1, 0, 2*size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	require.NoError(t, err)
	defer func() { require.NoError(t, unix.Munmap(pages)) }()
	require.NoError(t, unix.Mprotect(pages[size:], unix.PROT_NONE))
	for i := range size {
		pages[i] = byte(i)
	}
	want, got := map[string]int{}, map[string]int{}
	c := shuffle.NewCombiner(config[string](t, false, add), func(key *string, n *int) { got[*key] += *n })
	for start, emit := size-40, c.Emit(); start <= size; start++ {
		for end := start; end <= size; end++ {
			emit(mem.String(pages[start:end]), 1)
			want[string(pages[start:end])]++
		}
	}
	require.NoError(t, c.Close())
	require.Equal(t, want, got)
}
