package codec_test

import (
	"bytes"
	"cmp"
	"math/big"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/sluice/sluice/internal/codec"
	"github.com/sluice/sluice/internal/testing/seeded"
)

type carrying struct {
	Tags  map[string][]int `sort:"-"`
	Rank  int8             `sort:"desc"`
	Note  string           `sort:"-"`
	Inner struct {
		Price *big.Int `sort:"-"`
		Score float64
	}
}

func TestUnsortedFieldsAreCarriedAndBreakTiesAlikeInBothForms(t *testing.T) {
	c, err := codec.New[carrying](codec.SortedValue)
	require.NoError(t, err)
	text := rapid.StringOfN(rapid.SampledFrom([]rune("\x00\x01\t\x0b\x0ea\x7fé")), 0, 3, -1)
	seeded.Check(t, func(t *rapid.T) {
		var values [2]carrying
		var packed, wire [2][]byte
		for i := range values {
			v := &values[i]
			v.Rank, v.Note = rapid.Int8Range(0, 1).Draw(t, "rank"), text.Draw(t, "note")
			v.Inner.Score = rapid.SampledFrom([]float64{-1, 0}).Draw(t, "score")
			if rapid.Bool().Draw(t, "filled") {
				v.Tags = rapid.MapOfN(text, rapid.SliceOfN(rapid.IntRange(0, 2), 1, 2), 0, 2).Draw(t, "tags")
				v.Inner.Price = big.NewInt(rapid.Int64Min(1).Draw(t, "price"))
			}
			packed[i], wire[i] = c.Pack(nil, v), c.AppendWire(nil, v, true)

			back := values[0]
			require.Equal(t, []byte("x"), c.Unpack(append(packed[i], 'x'), &back))
			require.Equal(t, *v, back)
			require.Equal(t, len(packed[i]), c.Skip(append(packed[i], 'x')))
			back = values[0]
			require.NoError(t, c.ParseWire(string(wire[i]), &back, true))
			require.Equal(t, *v, back)
		}
		order := bytes.Compare(packed[0], packed[1])
		require.Equal(t, order, bytes.Compare(wire[0], wire[1]))
		a, b := values[0], values[1]
		require.Equal(t, cmp.Or(cmp.Compare(b.Rank, a.Rank), cmp.Compare(a.Inner.Score, b.Inner.Score), order), order)
	})
}

func TestUnsortedFieldsThatAreRefused(t *testing.T) {
	_, err := codec.New[carrying](codec.Key)
	assert.ErrorContains(t, err, `carrying.Tags: sort:"-" is for a value`)
	_, err = codec.New[struct {
		F func() `sort:"-"`
	}](codec.SortedValue)
	assert.ErrorContains(t, err, "means nothing in another process")
}
