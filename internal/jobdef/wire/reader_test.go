package wire

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/codec"
	"github.com/sluice/sluice/internal/task"
	"github.com/sluice/sluice/internal/text/lines"
)

type group struct {
	Key    string
	Values []string
}

// plainGroups reads wire lines one at a time, and takes up to most values of each key.
func plainGroups(c *codec.Codec[string], layout Layout, text string, most int) (groups []group, ok bool) {
	in := lines.New(strings.NewReader(text))
	var line, lastKey, lastValue, parsed string
	for {
		if err := in.Read(&line); err != nil {
			return groups, err == io.EOF
		}
		if layout.Routed {
			_, line, _ = strings.Cut(line, "\t")
		}
		key, value, _ := strings.Cut(line, "\t")
		if layout.Sorted {
			value = strings.TrimSuffix(value, "\t")
		}
		if groups == nil || key > lastKey {
			if c.ParseWire(key, &parsed, layout.ASCII()) != nil {
				return groups, false
			}
			groups = append(groups, group{Key: parsed})
		} else if key < lastKey || layout.Sorted && value < lastValue {
			return groups, false
		}
		lastKey, lastValue = key, value
		g := &groups[len(groups)-1]
		if len(g.Values) == most {
			continue
		}
		if layout.Sourced {
			if value == "" || value[0] != 'a' && value[0] != 'b' {
				return groups, false
			}
			value = value[1:]
		}
		if c.ParseWire(value, &parsed, layout.ASCII()) != nil {
			return groups, false
		}
		g.Values = append(g.Values, parsed)
	}
}

func FuzzWireReader(f *testing.F) {
	for shape := range uint8(8) {
		for _, head := range []string{"k\t", "0\tk\t", "0\ta rather long key\t"} {
			run := strings.Repeat(head+"a1\n", 70) + head + "a value of more than sixteen bytes\t\n" + strings.Repeat(head+"b2\t\n", 9)
			f.Add(run+"1\tz\tb\n1\tzz\n", shape, uint8(255))
			f.Add(run+head+"a0\r\n"+run, shape, uint8(3))
		}
		f.Add("\n\t\nb\t\x0e\na\t1", shape, uint8(1))
	}
	f.Fuzz(func(t *testing.T, text string, shape, most uint8) {
		c, err := codec.New[string](codec.Key)
		require.NoError(t, err)
		layout := Layout{Sorted: shape&5 != 0, Routed: shape&2 != 0, Sourced: shape&4 != 0}
		in := NewReader(strings.NewReader(text), layout, 2, c, c)
		defer in.Close()
		var got []group
		for g, r := (group{}), in.(task.Grouper[string, string]); r.Next(&g.Key); g = (group{}) {
			if most > 0 {
				r.Values(func(v string) bool {
					g.Values = append(g.Values, v)
					return len(g.Values) < int(most)
				})
			}
			got = append(got, g)
		}
		want, ok := plainGroups(c, layout, text, int(most))
		require.Equal(t, ok, in.Err() == nil, "error: %v", in.Err())
		require.Equal(t, want, got)
	})
}
