package table_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/sluice/sluice/internal/shuffle/mem"
	"github.com/sluice/sluice/internal/shuffle/table"
)

func TestPutStaysWithinPage(t *testing.T) {
	size := os.Getpagesize()
	pages, err := unix.Mmap(-1, 0, 2*size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	require.NoError(t, err)
	defer func() { require.NoError(t, unix.Munmap(pages)) }()
	require.NoError(t, unix.Mprotect(pages[size:], unix.PROT_NONE))
	for i := range size {
		pages[i] = byte(i)
	}
	var tab table.Table
	tab.Init(8)
	for start := size - 40; start <= size; start++ {
		for end := start; end <= size; end++ {
			tab.Put(0, mem.String(pages[start:end]))
			require.Equal(t, pages[start:end], tab.Key(0))
		}
	}
}
