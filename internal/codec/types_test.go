package codec_test

import (
	"encoding/json"
	"errors"
	"math/big"
	"net"
	"net/netip"
	"strings"
	"time"
)

type (
	none           struct{}
	pair[K, V any] struct {
		Key   K
		Value V
	}
	desc[T any] struct {
		V T `sort:"desc"`
	}
	padded struct {
		A int8
		B int64
		c uint16
	}
	stamped struct {
		time.Time
		N int
	}
	day time.Time

	// everyOrder has each ordered kind, both ways, before other fields.
	everyOrder struct {
		B  bool
		S  desc[string]
		F  float32
		T  desc[time.Time]
		H  [2]byte
		U  uint32
		DB desc[bool]
		DH desc[[1]byte]
		DF desc[float64]
		_  int
		A  [2]desc[int16]
		W  day
		Z  string
	}

	list struct {
		N    int
		Next *list
	}
	tree struct {
		Name string
		Kids []tree
		By   map[string]*tree
	}
	everyValue struct {
		P   padded
		Ps  []padded
		PA  [2]padded
		S   [2]string
		B   []byte
		H   [3]byte
		F   []float32
		C   complex128
		T   []time.Time
		M   map[pair[int, string]][]bool
		MI  map[int8]none
		N   []none
		ptr *pair[*uint8, string]
		St  stamped
	}
	marshaled struct {
		Big  big.Int
		Ptr  *big.Int
		Addr netip.Addr
		IP   net.IP
		Raw  json.RawMessage
		By   map[netip.Addr][]json.RawMessage
	}

	// shout is a string with a marshaler.
	shout string
	// faulty fails to marshal when negative, and to unmarshal always.
	faulty int
	// date overrides the methods of the time that it embeds.
	date struct{ time.Time }
	// year overrides only one method of a pair.
	year struct{ time.Time }
	// era overrides a method, and is generic.
	era[T any] struct{ time.Time }
	// opaque has a binary marshaler, and a field that only it can carry.
	opaque struct{ get func() string }
	// compact has a binary marshaler, and fields that people can read.
	compact struct{ A, B uint8 }
	// printed cannot be read back.
	printed struct{ N int }
)

var errFaulty = errors.New("out of ink")

func (s shout) MarshalText() ([]byte, error) { return []byte(strings.ToUpper(string(s))), nil }
func (s *shout) UnmarshalText(b []byte) error {
	*s = shout(strings.ToLower(string(b)))
	return nil
}

func (f faulty) MarshalText() ([]byte, error) {
	if f < 0 {
		return nil, errFaulty
	}
	return nil, nil
}
func (*faulty) UnmarshalText([]byte) error { return errFaulty }

func (d date) MarshalText() ([]byte, error) { return d.AppendFormat(nil, time.DateOnly), nil }
func (d *date) UnmarshalText(b []byte) (err error) {
	d.Time, err = time.Parse(time.DateOnly, string(b))
	return err
}

func (y year) MarshalText() ([]byte, error) { return y.AppendFormat(nil, "2006"), nil }
func (era[T]) MarshalText() ([]byte, error) { return []byte("CE"), nil }

func (o opaque) MarshalBinary() ([]byte, error) { return []byte(o.get()), nil }
func (o *opaque) UnmarshalBinary(b []byte) error {
	s := string(b)
	o.get = func() string { return s }
	return nil
}

func (c compact) MarshalBinary() ([]byte, error) { return []byte{c.A, c.B}, nil }
func (c *compact) UnmarshalBinary(b []byte) error {
	c.A, c.B = b[0], b[1]
	return nil
}

func (p printed) MarshalText() ([]byte, error) { return []byte(strings.Repeat("*", p.N)), nil }
