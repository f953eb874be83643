package hdfs

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func FuzzSuccessAsChallenge(f *testing.F) {
	success := []byte{1, 0xff, 5, 0x10, 0, 0x1a, 1, 'p'}
	assert.Equal(f, []byte{1, 0xff, 7, 0x10, 0, 0x1a, 1, 'p', 0x10, 3}, successAsChallenge(success))
	assert.Nil(f, successAsChallenge([]byte{1, 0xff, 2, 0x10, 3}), "already a challenge")
	assert.Nil(f, successAsChallenge([]byte{1, 0xff}), "a refusal has no message")
	f.Add(success)
	f.Fuzz(func(t *testing.T, frame []byte) {
		if got := successAsChallenge(frame); got != nil {
			assert.Equal(t, saslState(saslChallenge), got[len(got)-2:])
		}
	})
}
