package avro

import (
	"encoding/binary"
	"time"
)

// unit is a logical type that counts time.
type unit struct {
	nanos   int64
	instant bool // counted from 1970, rather than from midnight
}

var units = func() map[string]unit {
	all := map[string]unit{"date": {int64(24 * time.Hour), true}}
	for name, nanos := range map[string]int64{"millis": 1e6, "micros": 1e3, "nanos": 1} {
		for _, family := range []string{"timestamp-", "local-timestamp-", "time-"} {
			all[family+name] = unit{nanos, family != "time-"}
		}
	}
	return all
}()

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

// countedAs are the logical types of the layouts that count from 1970. Avro has none for seconds.
var countedAs = map[string]string{"unixmilli": "timestamp-millis", "unixmicro": "timestamp-micros", "unixnano": "timestamp-nanos"}
