package codec_test

import (
	"encoding/binary"
	"fmt"
	"math/big"
	"net/netip"
	"strings"
	"testing"
	"time"
	"unique"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/codec"
)

func refusal[T any](role codec.Role) error {
	_, err := codec.New[T](role)
	return err
}

func TestRefusalsNameEveryField(t *testing.T) {
	type inner struct{ Done chan int }
	type outer struct {
		Fine []int
		F    func()
		Any  map[string]any
		P    unsafe.Pointer
		In   []*inner
		Anon struct{ G func() }
		H    unique.Handle[string]
		Zone *time.Location
	}
	type unordered struct {
		Tags []string
		Addr netip.Addr
		N    int `sort:"descending"`
		C    complex128
	}
	_, textErr := codec.NewText[outer]()
	_, wideErr := codec.NewText[[1 << 17]int]()
	unfit := []string{
		"outer.F: func() means nothing", "outer.Any: interface {} is an interface", "outer.P: unsafe.Pointer",
		"inner.Done: chan int", "outer.Anon.G: func()", "outer.H: unique.Handle[string] is known by its address", "outer.Zone: time.Location",
	}
	for _, tt := range []struct {
		err  error
		want []string
	}{
		{refusal[outer](codec.Value), unfit},
		{textErr, unfit},
		{refusal[unordered](codec.SortedValue), []string{
			"unordered.Tags: []string has no order", "unordered.Addr: netip.Addr marshals itself", `unordered.N: unknown tag sort:"descending"`, "unordered.C",
		}},
		{refusal[*int](codec.Key), []string{"*int has no order"}},
		{refusal[[1 << 17]int](codec.Key), []string{"more than 65536"}},
		{wideErr, []string{"more than 65536"}},
	} {
		require.Error(t, tt.err)
		lines := strings.Split(tt.err.Error(), "\n")
		require.Len(t, lines, len(tt.want), tt.err)
		for i, want := range tt.want {
			assert.Contains(t, lines[i], want)
		}
	}
}

func traits[T any](t *testing.T, role codec.Role) string {
	c := mustNew[T](t, role)
	assert.Same(t, c, mustNew[T](t, role))
	s := fmt.Sprint(c.Size())
	if c.Raw() {
		s += " raw"
	}
	if c.IsString() {
		s += " string"
	}
	if mask, ok := c.Word(); ok {
		s += fmt.Sprintf(" word %x", mask)
		var zero T
		assert.Equal(t, mask, binary.BigEndian.Uint64(c.Pack(nil, &zero)))
	}
	return s
}

func TestTraits(t *testing.T) {
	expect(t, [][2]string{
		{traits[string](t, codec.Key), "-1 string"},
		{traits[shout](t, codec.Key), "-1"},
		{traits[struct{ S string }](t, codec.Key), "-1"},
		{traits[int64](t, codec.Key), "8 word 8000000000000000"},
		{traits[uint64](t, codec.SortedValue), "8 word 0"},
		{traits[desc[int64]](t, codec.SortedValue), "8 word 7fffffffffffffff"},
		{traits[float64](t, codec.SortedValue), "8"},
		{traits[pair[int64, float64]](t, codec.SortedValue), "16"},
		{traits[time.Time](t, codec.SortedValue), "16"},
		{traits[none](t, codec.Key), "0"},
		{traits[none](t, codec.Value), "0 raw"},
		{traits[int64](t, codec.Value), "8 raw"},
		{traits[[2]pair[int8, int32]](t, codec.Value), "16 raw"},
		{traits[pair[int8, time.Time]](t, codec.Value), "17"},
		{traits[compact](t, codec.Value), "-1"},
	})
}

func TestPaddingIsPackedAsZeros(t *testing.T) {
	v := pair[int8, int32]{}
	(*[8]byte)(unsafe.Pointer(&v))[2] = 0xAA
	assert.Equal(t, "0000000000000000", packed(t, codec.Value, &v)[2:])
}

func TestMarshalersCarryWhatFieldsCannot(t *testing.T) {
	type value = pair[opaque, *big.Float]
	third := new(big.Float).SetPrec(200).Quo(big.NewFloat(1), big.NewFloat(3))
	c, got := mustNew[value](t, codec.Value), value{}
	c.Unpack(c.Pack(nil, &value{opaque{func() string { return "x" }}, third}), &got)
	assert.Equal(t, "x", got.Key.get())
	assert.Zero(t, third.Cmp(got.Value))
}

// failure returns what f panics with.
func failure(f func()) (err error) {
	defer func() {
		if r := recover(); r != nil {
			err = r.(*codec.Error)
		}
	}()
	f()
	return nil
}

func assertFails[T any](t *testing.T, v T, want string) {
	c, text := mustNew[[]T](t, codec.Value), mustText[[]T](t)
	assert.ErrorContains(t, failure(func() { c.Pack(nil, &[]T{v}) }), want)
	assert.ErrorContains(t, failure(func() { c.AppendWire(nil, &[]T{v}, false) }), want)
	assert.ErrorContains(t, failure(func() { text.Append(nil, &[]T{v}) }), want)
}

func chain(length int) (head *list) {
	for range length {
		head = &list{Next: head}
	}
	return head
}

func TestEncodersFailWithAnError(t *testing.T) {
	assertFails(t, faulty(-1), "marshaling codec_test.faulty: out of ink")
	assertFails(t, chain(10000), "limit of 10000 levels")

	ring := &list{Next: &list{Next: &list{}}}
	ring.Next.Next.Next = ring
	assertFails(t, ring, "cyclic")
	kids := make([]tree, 2)
	kids[1].Kids = kids
	assertFails(t, kids, "cyclic")
	type web map[int]web
	w := web{}
	w[0] = w
	assertFails(t, w, "cyclic")

	c := mustNew[faulty](t, codec.Value)
	assert.ErrorIs(t, failure(func() { c.Unpack(c.Pack(nil, new(faulty)), new(faulty)) }), errFaulty)

	times := mustNew[map[time.Time]int](t, codec.Value)
	m := map[time.Time]int{noon: 1, noon.In(time.FixedZone("WAT", 3600)): 2}
	assert.ErrorContains(t, failure(func() { times.Unpack(times.Pack(nil, &m), &m) }), "one entry would be lost")
}

func TestSharingIsNotACycle(t *testing.T) {
	kids := make([]tree, 3)
	kids[1].Kids, kids[2].Kids = kids[:1], kids[:2]
	survives(t, codec.Value, kids, kids, nil)
}

func TestDeepestValueComesBack(t *testing.T) {
	c, text, v := mustNew[*list](t, codec.Value), mustText[[]list](t), chain(10000)
	var got *list
	c.Unpack(c.Pack(nil, &v), &got)
	deepest := string(c.AppendWire(nil, &got, false))
	assert.Equal(t, strings.Repeat("1\v0\v", 10000), deepest)
	assert.NoError(t, c.ParseWire(deepest, &got, false))
	assert.NoError(t, text.Parse(string(text.Append(nil, &[]list{*v})), new([]list)))

	err := c.ParseWire("1\v0\v"+deepest, &got, false)
	require.ErrorContains(t, err, "nested deeper")
	assert.Less(t, len(err.Error()), 400)
	assert.ErrorContains(t, text.Parse("["+strings.Repeat(`{"Next":`, 200_000), new([]list)), "nested deeper")
}
