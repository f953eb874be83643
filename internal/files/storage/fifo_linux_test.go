package storage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestProcessSubstitution(t *testing.T) {
	r, w, err := os.Pipe()
	require.NoError(t, err)
	s := listed(t.Context(), t, fmt.Sprint("/dev/fd/", r.Fd()))
	assert.EqualValues(t, -1, s.split.Size)
	_, err = w.WriteString("text")
	require.NoError(t, errors.Join(err, w.Close()))
	got, err := readAll(s, 0)
	require.NoError(t, errors.Join(err, r.Close()))
	assert.Equal(t, "text", got)
}

func TestCancelWhileNobodyWritesToANamedPipe(t *testing.T) {
	tree(t)
	require.NoError(t, syscall.Mkfifo("pipe", 0o666))
	ctx, cancel := context.WithCancel(t.Context())
	s := listed(ctx, t, "pipe")
	r, err := s.Open(0)
	require.NoError(t, err)
	go cancel()
	_, err = io.ReadAll(r)
	assert.ErrorIs(t, err, context.Canceled)
	require.NoError(t, s.Close())
	w, err := os.OpenFile("pipe", os.O_WRONLY, 0) // lets the abandoned open return
	require.NoError(t, err)
	require.NoError(t, w.Close())
}
