package mem_test

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/shuffle/mem"
)

func TestGateServesOlderTasksFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		gate, passed := mem.NewGate(3, 10<<20), make(chan string, 9)
		next := func() (name string) {
			if synctest.Wait(); len(passed) > 0 {
				name = <-passed
			}
			return name
		}
		first, firstTicket, err := gate.Enter(ctx, 0)
		require.NoError(t, err)
		second, secondTicket, err := gate.Enter(ctx, 0)
		require.NoError(t, err)

		go func() { assert.NoError(t, mem.Reserve(second, mem.Reading, 100<<20)); passed <- "second" }()
		assert.Empty(t, next(), "there is no room")
		go func() { _, _, err := gate.Enter(ctx, 0); assert.NoError(t, err); passed <- "third" }()
		assert.Empty(t, next(), "there is room, but an older task waits")
		require.NoError(t, mem.Reserve(first, mem.Emitting, 100<<20), "the oldest never waits")

		assert.EqualValues(t, 101<<20, firstTicket.Leave())
		assert.Equal(t, "second", next())
		assert.Empty(t, next(), "the second runs alone")
		secondTicket.Leave()
		assert.Equal(t, "third", next())

		cancel()
		_, _, err = gate.Enter(ctx, 100<<20)
		require.ErrorIs(t, err, context.Canceled)
		assert.False(t, gate.Crowded())
	})
}
