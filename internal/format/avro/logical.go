package avro

import (
	"encoding/binary"
	"fmt"
	"math/big"
	"strconv"
	"strings"
	"time"
)

// unit is a logical type that counts time.
type unit struct {
	name    string
	nanos   int64
	instant bool // counted from 1970, rather than from midnight
}

var units = func() map[string]unit {
	all := map[string]unit{"date": {"date", int64(24 * time.Hour), true}}
	for name, nanos := range map[string]int64{"millis": 1e6, "micros": 1e3, "nanos": 1} {
		for _, family := range []string{"timestamp-", "local-timestamp-", "time-"} {
			all[family+name] = unit{family + name, nanos, family != "time-"}
		}
	}
	return all
}()

func (u unit) time(n int64) time.Time {
	if u.nanos > 1e9 {
		return time.Unix(n*(u.nanos/1e9), 0).UTC()
	}
	perSecond := 1e9 / u.nanos
	return time.Unix(n/perSecond, n%perSecond*u.nanos).UTC()
}

// count is the inverse of time. It refuses to round.
func (u unit) count(t time.Time) (int64, error) {
	var n int64
	if u.nanos > 1e9 {
		n = int64(int32(t.Unix() / (u.nanos / 1e9)))
	} else {
		n = t.Unix()*(1e9/u.nanos) + int64(t.Nanosecond())/u.nanos
	}
	if !u.time(n).Equal(t) {
		return 0, fmt.Errorf("%s is not exactly an Avro %s; truncate it, or name another unit in the field's tag, such as timestamp-nanos",
			t.Format(time.RFC3339Nano), u.name)
	}
	return n, nil
}

// maxDecimal bounds the bytes and the scale of a decimal, whose digits take more
// than linear time to find.
const maxDecimal = 1024

var errHugeDecimal = fmt.Errorf("the decimal is past the limit of %d bytes or places", maxDecimal)

// appendDecimal spells a decimal, given as big-endian two's complement.
func appendDecimal(b []byte, raw string, scale int) ([]byte, error) {
	if len(raw) > maxDecimal || scale > maxDecimal {
		return b, errHugeDecimal
	}
	negative := raw != "" && raw[0] >= 0x80
	var numeral []byte
	var room [24]byte
	if trimmed := strings.TrimLeft(raw, "\x00"); len(trimmed) <= 8 {
		var n uint64
		if negative {
			n = ^n
		}
		for i := range len(trimmed) {
			n = n<<8 | uint64(trimmed[i])
		}
		if negative {
			n = -n
		}
		numeral = strconv.AppendUint(room[:0], n, 10)
	} else {
		n := new(big.Int).SetBytes([]byte(raw))
		if negative {
			n.Sub(new(big.Int).Lsh(big.NewInt(1), uint(8*len(raw))), n)
		}
		numeral = n.Append(nil, 10)
	}
	if negative {
		b = append(b, '-')
	}
	whole := max(len(numeral)-scale, 0)
	if b = append(b, numeral[:whole]...); whole == 0 {
		b = append(b, '0')
	}
	if scale > 0 {
		b = append(b, '.')
		for range scale - len(numeral) {
			b = append(b, '0')
		}
	}
	return append(b, numeral[whole:]...), nil
}

// appendUnsigned writes n as the bytes of a decimal, since a long has 63 bits.
func appendUnsigned(b []byte, n uint64) []byte {
	var room [9]byte
	binary.BigEndian.PutUint64(room[1:], n)
	raw := room[:]
	for len(raw) > 1 && raw[0] == 0 && raw[1] < 0x80 {
		raw = raw[1:]
	}
	return append(binary.AppendVarint(b, int64(len(raw))), raw...)
}

// defaultUnit is the finest that spans the zero time.Time: nanoseconds only reach
// back to 1677.
var defaultUnit = units["timestamp-micros"]

// countedAs are the logical types of the layouts that count from 1970. Avro has none for seconds.
var countedAs = map[string]string{"unixmilli": "timestamp-millis", "unixmicro": "timestamp-micros", "unixnano": "timestamp-nanos"}
