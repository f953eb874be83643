package json_test

import (
	stdjson "encoding/json"
	"math/big"
	"net/netip"
	"strings"
	"testing"
	"time"
	"unsafe"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/sluice/sluice/internal/testing/seeded"
	"github.com/sluice/sluice/internal/value/json"
)

// requireStandard checks that v is written as encoding/json writes it, and read as that reads it.
func requireStandard[T any](t require.TestingT, c *json.Codec, v T) {
	var want strings.Builder
	encoder := stdjson.NewEncoder(&want)
	encoder.SetEscapeHTML(false)
	require.NoError(t, encoder.Encode(&v))
	got, err := c.Append(nil, c.Root, unsafe.Pointer(&v))
	require.NoError(t, err)
	require.Equal(t, want.String(), string(got)+"\n")

	var ours, theirs T
	require.NoError(t, stdjson.Unmarshal(got, &theirs))
	require.NoError(t, c.Parse(c.Root, unsafe.Pointer(&ours), string(got)))
	require.Equal(t, theirs, ours)
}

func TestStandardHasTheBytesOfEncodingJSON(t *testing.T) {
	type Inner struct {
		F32 float32
		Few []uint16 `json:"few,omitempty"`
	}
	type random struct {
		Inner
		S     string  `json:",omitempty"`
		F     float64 `json:",omitempty"`
		Bytes []byte
		Fixed [2]byte
		ByInt map[int8]*bool
		ByKey map[string]struct{} `json:",omitempty"`
	}
	c := codec[random](t, json.Standard)
	seeded.Check(t, func(t *rapid.T) { requireStandard(t, c, rapid.Make[random]().Draw(t, "v")) })
	requireStandard(t, c, random{Inner: Inner{1e-6, []uint16{}}, S: "<\u2028\x7f>", F: 1e-7, ByKey: map[string]struct{}{"a": {}, "a b": {}}})

	type odd struct {
		Embeds struct{ *Inner }
		Twice  struct {
			Inner
			F32 int
		}
		Quoted struct {
			S string `json:",string"`
		}
		Times  map[time.Time]*big.Int
		Addrs  []netip.Addr
		Number stdjson.Number
	}
	v := odd{Times: map[time.Time]*big.Int{{}: big.NewInt(7)}, Addrs: []netip.Addr{netip.IPv6Loopback()}}
	v.Embeds.Inner, v.Twice.F32, v.Quoted.S = &Inner{F32: 1}, 2, "s"
	requireStandard(t, codec[odd](t, json.Standard), v)
}
