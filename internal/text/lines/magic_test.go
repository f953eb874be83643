package lines_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/sluice/sluice/internal/testing/splittest"
	"github.com/sluice/sluice/internal/text/lines"
)

func readFirst(t *testing.T, text string) error {
	r, err := lines.OpenText(splittest.Cut("f", []byte(text))[0])
	require.NoError(t, err)
	return r.Read(new(string))
}

func TestBinaryDataOfAnyKindIsRefused(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	for range 200 {
		packed := make([]byte, 300)
		_, _ = random.Read(packed)
		require.Error(t, readFirst(t, string(packed)))
	}
	for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
		for _, text := range []string{"a b\n", "Москва и Киев\n", strings.Repeat("東京は日本の首都であり、人口が最も多い。\n", 3)} {
			wide, err := unicode.UTF16(order, unicode.IgnoreBOM).NewEncoder().String(text)
			require.NoError(t, err)
			assert.Error(t, readFirst(t, wide), text)
		}
	}
}

func TestTextWithControlCharactersIsRead(t *testing.T) {
	for name, text := range map[string]string{
		"a stray NUL":        "a\x00b\n",
		"NULs as separators": "one\x00two\x00three\x00",
		"a hole in a log":    strings.Repeat("\x00", 5000) + "started\n",
		"Hive, in Latin-1":   "1\x012\x01K\xf6ln\x02a\x03b\n",
		"Latin-1 and a NUL":  "K\xf6ln\x00 und Bonn\n",
		"a terminal's":       "\x1b[1mb\bb\x1b[0m\x0f\a\f\v\x1a\n",
	} {
		assert.NoError(t, readFirst(t, text), name)
	}
}
