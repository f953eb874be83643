package worker

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/text/lines"
)

func TestStdinSplitGivesExactlyHadoopsLines(t *testing.T) {
	for name, c := range map[string]struct {
		start int64
		keyed bool
		stdin string
		want  []string
	}{
		"first split":          {0, false, "a\n\nb\n", []string{"a", "", "b"}},
		"later split":          {9, false, "a\nb\n", []string{"a", "b"}},
		"empty":                {9, false, "", nil},
		"a second BOM is text": {0, false, lines.BOM + "a\n", []string{lines.BOM + "a"}},
		"a later BOM is text":  {9, false, lines.BOM + "a\n", []string{lines.BOM + "a"}},
		"offsets":              {0, true, "0\ta\tb\n4\t\n5\t7\n", []string{"a\tb", "", "7"}},
	} {
		for _, cut := range []func(io.Reader) io.Reader{iotest.OneByteReader, iotest.HalfReader, iotest.DataErrReader} {
			split := &stdinSplit{stdin: cut(strings.NewReader(c.stdin)), keyed: c.keyed}
			split.Start = c.start
			r, err := lines.Open(split)
			require.NoError(t, err)
			var got []string
			for line := ""; r.Read(&line) == nil; {
				got = append(got, line)
			}
			assert.Equal(t, c.want, got, name)
		}
	}
}
