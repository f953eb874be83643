package csv

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestDoubledQuotesAreHalvedAtEveryPlace(t *testing.T) {
	for size := range 13 {
		for quotes := range 1 << size {
			want := []byte("#a!b\xa2c#d!e#fg"[:size])
			for i := range want {
				if quotes>>i&1 != 0 {
					want[i] = '"'
				}
			}
			got := undouble([]byte("kept"), strings.ReplaceAll(string(want), `"`, `""`))
			require.Equal(t, "kept"+string(want), string(got))
		}
	}
}
