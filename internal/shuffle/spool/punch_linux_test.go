package spool

import (
	"bytes"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDiscardFreesDiskAndKeepsTheRest(t *testing.T) {
	const size = 1 << 20
	s := NewPool(size, t.TempDir()).New()
	defer func() { require.NoError(t, s.Clear()) }()
	for range 4 {
		require.NoError(t, s.Append(bytes.Repeat([]byte{1}, size)))
	}
	s.Discard(size/2, 3*size)
	var info syscall.Stat_t
	require.NoError(t, syscall.Fstat(int(s.file.Fd()), &info))
	assert.Less(t, info.Blocks*512, int64(2*size))
	rest := make([]byte, size)
	require.NoError(t, s.Read(rest, 3*size))
	assert.Equal(t, size, bytes.Count(rest, []byte{1}))
}
