package param_test

import (
	"log/slog"
	"math"
	"net/netip"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/sluice/sluice/internal/wiring/param"
)

func TestFlag(t *testing.T) {
	for name, want := range map[string]string{"minYear": "min-year", "apiURL": "api-url", "HTTPProxy": "http-proxy", "userIDs": "user-ids", "top_k": "top-k"} {
		assert.Equal(t, want, param.Flag(name))
	}
}

func TestDefaultText(t *testing.T) {
	tests := []struct {
		value any
		text  string
		exact bool
	}{
		{" é", " é", true},
		{uint64(math.MaxUint64), "18446744073709551615", true},
		{float32(0.1), "0.1", true},
		{time.March, "3", true},
		{90 * time.Second, "1m30s", true},
		{time.Date(2027, 1, 2, 3, 4, 5, 6, time.FixedZone("X", 3600)), "2027-01-02T03:04:05.000000006+01:00", true},
		{slog.LevelWarn, "WARN", true},
		{netip.MustParseAddr("::1"), "::1", true},
		{(*regexp.Regexp)(nil), "", false},
	}
	for _, tt := range tests {
		text, exact := param.Param{Default: tt.value}.DefaultText()
		assert.Equal(t, tt.text, text)
		assert.Equal(t, tt.exact, exact, text)
	}
}
