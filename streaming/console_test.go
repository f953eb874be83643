package streaming

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestBarsNeverEraseWhatWasPrinted(t *testing.T) {
	var terminal strings.Builder
	c := console{out: &terminal}
	draw := func(bars string) {
		_, err := c.ReadFrom(strings.NewReader(bars))
		require.NoError(t, err)
		require.NoError(t, c.Flush(strings.Count(bars, "\n")))
	}
	draw("map 1\nreduce 0\n")
	terminal.WriteString("printed\n")
	_, err := c.Write([]byte("logged\n"))
	require.NoError(t, err)
	draw("map 2\nreduce 1\n")
	c.leave()

	// The cursor only goes up over lines that the same write has drawn.
	assert.Equal(t, "\x1b[J\nmap 1\nreduce 0\n\x1b[3A"+"printed\n"+
		"\x1b[Jlogged\n\nmap 2\nreduce 1\n\x1b[3A"+"\x1b[Jmap 2\nreduce 1\n", terminal.String())
}
