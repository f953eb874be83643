package codec_test

import (
	"cmp"
	"encoding/json"
	"math"
	"math/big"
	"net"
	"net/netip"
	"reflect"
	"time"

	gocmp "github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

var timeType = reflect.TypeFor[time.Time]()

// open gives access to an unexported field.
func open(v reflect.Value) reflect.Value {
	return reflect.NewAt(v.Type(), v.Addr().UnsafePointer()).Elem()
}

func timeAt(v reflect.Value) *time.Time { return (*time.Time)(v.Addr().UnsafePointer()) }

// compare is the key order, written plainly.
func compare(a, b reflect.Value) int {
	switch {
	case a.CanInt():
		return cmp.Compare(a.Int(), b.Int())
	case a.CanUint():
		return cmp.Compare(a.Uint(), b.Uint())
	case a.CanFloat():
		return cmp.Compare(a.Float(), b.Float())
	case a.Kind() == reflect.String:
		return cmp.Compare(a.String(), b.String())
	case a.Kind() == reflect.Bool:
		number := map[bool]int{true: 1}
		return number[a.Bool()] - number[b.Bool()]
	case a.Type().ConvertibleTo(timeType):
		return timeAt(a).Compare(*timeAt(b))
	case a.Kind() == reflect.Array:
		for i := range a.Len() {
			if c := compare(a.Index(i), b.Index(i)); c != 0 {
				return c
			}
		}
		return 0
	}
	for i := range a.NumField() {
		c := compare(a.Field(i), b.Field(i))
		if a.Type().Field(i).Tag.Get("sort") == "desc" {
			c = -c
		}
		if c != 0 {
			return c
		}
	}
	return 0
}

// leavesOf returns the parts of an ordered value that are not structs or arrays.
func leavesOf(v reflect.Value) (leaves []reflect.Value) {
	switch {
	case v.Kind() == reflect.Array:
		for i := range v.Len() {
			leaves = append(leaves, leavesOf(v.Index(i))...)
		}
	case v.Kind() == reflect.Struct && !v.Type().ConvertibleTo(timeType):
		for f, field := range v.Fields() {
			if f.Name != "_" {
				leaves = append(leaves, leavesOf(open(field))...)
			}
		}
	default:
		leaves = append(leaves, v)
	}
	return leaves
}

// asKey returns v as a reducer should see it.
func asKey[T any](v T) T {
	for _, leaf := range leavesOf(reflect.ValueOf(&v).Elem()) {
		if leaf.CanFloat() && leaf.Float() == 0 {
			leaf.SetFloat(0)
		} else if leaf.Kind() == reflect.Struct {
			*timeAt(leaf) = timeAt(leaf).UTC()
		}
	}
	return v
}

func sameFloat(a, b float64) bool {
	return math.Float64bits(a) == math.Float64bits(b) || math.IsNaN(a) && math.IsNaN(b)
}

func sameTime(a, b time.Time) bool {
	_, x := a.Zone()
	_, y := b.Zone()
	return a.Equal(b) && x == y
}

// exactly tells -0 from 0, nil from empty, and one offset from another.
var exactly = gocmp.Options{
	gocmp.Exporter(func(reflect.Type) bool { return true }),
	gocmp.Comparer(sameFloat),
	gocmp.Comparer(func(a, b float32) bool { return sameFloat(float64(a), float64(b)) }),
	gocmp.Comparer(func(a, b complex128) bool { return sameFloat(real(a), real(b)) && sameFloat(imag(a), imag(b)) }),
	gocmp.Comparer(sameTime),
	gocmp.Comparer(func(a, b day) bool { return sameTime(time.Time(a), time.Time(b)) }),
	gocmp.Comparer(func(a, b big.Int) bool { return a.Cmp(&b) == 0 }),
	gocmp.Comparer(func(a, b netip.Addr) bool { return a == b }),
}

// Half of what is drawn comes from short lists, so that fields often tie.
var (
	someBits = rapid.OneOf(rapid.Uint64(), rapid.SampledFrom([]uint64{
		0, 1, 9, 10, 255, 256, 1e8, 1 << 31, 1<<63 - 1, 1 << 63, math.MaxUint64, math.MaxUint64 - 255, math.MaxUint64 - 256,
	}))
	someFloat = rapid.OneOf(rapid.Float64(), rapid.SampledFrom([]float64{
		0, math.Copysign(0, -1), 3.5, -0.1, math.NaN(), -math.NaN(), math.Inf(1), math.Inf(-1), 5e-324, -5e-324,
	}))
	someBytes = rapid.OneOf(
		rapid.SliceOfN(rapid.Byte(), 0, 20),
		rapid.SliceOfN(rapid.SampledFrom([]byte("\x00\x01\x02\t\n\v\r\x0e\x0f@a~\x7f\x80\xfe\xff")), 0, 3),
		rapid.Map(rapid.StringMatching(`[a-c]{0,17}[\x00\t\x0e\x7fé😀\\]?[a-c]{0,9}`), func(s string) []byte { return []byte(s) }),
	)
)

// A maker fills values at random. If tame, it makes no time that text moves to UTC.
type maker struct {
	t    *rapid.T
	tame bool
}

func (m maker) time() time.Time {
	seconds, offsets := []int64{0, -1, 1, 1700000000, -62135596800, 1 << 50, -1 << 50}, []int{0, 0, 3600, -12600, 60}
	if !m.tame {
		seconds, offsets = append(seconds, 253402300799), append(offsets, -17762, 90000)
	}
	sec := rapid.OneOf(rapid.SampledFrom(seconds), rapid.Int64Range(-1e10, 1e10)).Draw(m.t, "sec")
	nsec := rapid.SampledFrom([]int64{0, 0, 1, 5e8, 123456789, 999999999}).Draw(m.t, "nsec")
	return time.Unix(sec, nsec).In(time.FixedZone("X", rapid.SampledFrom(offsets).Draw(m.t, "offset")))
}

func (m maker) fill(v reflect.Value, depth int) {
	bits := someBits.Draw(m.t, "bits")
	switch p := v.Addr().Interface().(type) {
	case *big.Int:
		p.Lsh(big.NewInt(int64(bits)), uint(bits%100))
		return
	case *netip.Addr:
		*p = netip.AddrFrom16([16]byte{byte(bits), 15: byte(bits >> 8)}).WithZone([]string{"", "eth0"}[bits%2])
		return
	case *net.IP:
		*p = []net.IP{nil, net.IPv4(192, 0, 2, byte(bits))}[bits%2]
		return
	case *json.RawMessage:
		*p = []json.RawMessage{nil, []byte(`{"a":[1,"]"]}`), []byte(`12`)}[bits%3]
		return
	}
	switch k := v.Kind(); {
	case v.CanInt():
		v.SetInt(int64(bits))
	case v.CanUint():
		v.SetUint(bits)
	case v.CanFloat():
		v.SetFloat(someFloat.Draw(m.t, "float"))
	case v.CanComplex():
		v.SetComplex(complex(someFloat.Draw(m.t, "re"), someFloat.Draw(m.t, "im")))
	case k == reflect.Bool:
		v.SetBool(bits%2 == 1)
	case k == reflect.String:
		v.SetString(string(someBytes.Draw(m.t, "string")))
	case v.Type().ConvertibleTo(timeType):
		*timeAt(v) = m.time()
	case k == reflect.Struct:
		for f, field := range v.Fields() {
			if f.Name != "_" {
				m.fill(open(field), depth)
			}
		}
	case k == reflect.Array:
		for i := range v.Len() {
			m.fill(v.Index(i), depth)
		}
	case depth < 3 && bits != 0:
		m.fillNilable(v, int(bits%4), depth+1)
	}
}

func (m maker) fillNilable(v reflect.Value, length, depth int) {
	fresh := func(t reflect.Type) reflect.Value {
		e := reflect.New(t).Elem()
		m.fill(e, depth)
		return e
	}
	switch t := v.Type(); t.Kind() {
	case reflect.Pointer:
		v.Set(fresh(t.Elem()).Addr())
	case reflect.Slice:
		v.Set(reflect.MakeSlice(t, 0, 0))
		for range length {
			v.Set(reflect.Append(v, fresh(t.Elem())))
		}
	default:
		v.Set(reflect.MakeMap(t))
		for range length {
			v.SetMapIndex(fresh(t.Key()), fresh(t.Elem()))
		}
	}
}

func draw[T any](m maker) (v T) {
	m.fill(reflect.ValueOf(&v).Elem(), 0)
	return v
}

// drawNear returns a value that starts as v does, so that any field may decide their order.
func drawNear[T any](m maker, v T) T {
	leaves := leavesOf(reflect.ValueOf(&v).Elem())
	for _, leaf := range leaves[rapid.IntRange(0, max(len(leaves)-1, 0)).Draw(m.t, "shared"):] {
		m.fill(leaf, 0)
	}
	return v
}
