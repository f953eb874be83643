package words

import (
	"os"
	"syscall"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"
)

func TestReadsNoOtherPage(t *testing.T) {
	size := os.Getpagesize()
	pages, err := syscall.Mmap(-1, 0, 3*size, syscall.PROT_NONE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	require.NoError(t, err)
	page := pages[size : 2*size]
	require.NoError(t, syscall.Mprotect(page, syscall.PROT_READ|syscall.PROT_WRITE))
	for i := range page {
		page[i] = "ab c  def\tg"[i%11]
	}
	text := unsafe.String(&page[0], size)
	for _, edge := range []string{text[:2*window], text[size-2*window:]} {
		for from := range len(edge) {
			for to := from; to <= len(edge); to++ {
				agree(t, edge[from:to])
			}
		}
	}
	require.NoError(t, syscall.Munmap(pages))
}
