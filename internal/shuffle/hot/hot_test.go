package hot

import (
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAKeyThatWasDrawnByChanceIsNotCalledHeavy(t *testing.T) {
	for name, c := range map[string]struct {
		keys, hotPercent int
		want             []string
	}{
		"even":          {2000, 0, nil},
		"more, as even": {4000, 0, nil},
		"one has 2%":    {4000, 2, []string{"hot"}},
	} {
		var s Sampler
		random := rand.New(rand.NewPCG(1, 2))
		s.Add(220_000, func(int) []byte {
			if random.IntN(100) < c.hotPercent {
				return []byte("hot")
			}
			return strconv.AppendInt(nil, random.Int64N(int64(c.keys)), 10)
		})
		var got []string
		for _, k := range s.Stats(func(key string) string { return key }).Keys {
			got = append(got, k.Key)
		}
		assert.Equal(t, c.want, got, name)
	}
}
