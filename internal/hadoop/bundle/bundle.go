// Package bundle carries records through Hadoop's shuffle by the thousand, since
// nearly all that Hadoop costs, it costs by the line.
//
// A mapper sorts all of its records as the embedded engine does, and joins
// neighbours that go to one reducer into a bundle. A bundle starts with the wire
// line of its first record, so Hadoop routes and sorts it as it would that line,
// and the reducer has only to merge. Then come the byte 0x01 and, escaped, a
// checksum and a Snappy block. The block holds the reducer's number, and then keys
// that alternate with stretches of their values, all packed and each after its length.
package bundle

import (
	"encoding/binary"
	"hash/crc32"
	"strings"

	"github.com/sluice/sluice/internal/jobdef/wire"
	"github.com/sluice/sluice/internal/value"
)

const (
	mark = 0x01 // which the wire codec escapes

	// The bytes from LF to CR are written as escape, and then with flip flipped.
	escape = 0x0b
	flip   = 0x40

	// A reducer holds at most one bundle of each map task.
	reducerMemory = 32 << 20
	maxSize       = 64 << 10
)

// Format is what both ends know of a job's records.
type Format struct {
	Packer wire.Packer
	Layout wire.Layout
	// SortValues is whether each key's values are in order.
	SortValues bool
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func checksum(first, block []byte) uint32 {
	return crc32.Update(crc32.Checksum(first, castagnoli), castagnoli, block)
}

func appendEscaped(dst, src []byte) []byte {
	from := 0
	for i, c := range src {
		if c-'\n' <= '\r'-'\n' {
			dst, from = append(append(dst, src[from:i]...), escape, c^flip), i+1
		}
	}
	return append(dst, src[from:]...)
}

func appendUnescaped(dst []byte, src string) []byte {
	for {
		i := strings.IndexByte(src, escape)
		if i < 0 || i+1 == len(src) {
			return append(dst, src...)
		}
		dst, src = append(append(dst, src[:i]...), src[i+1]^flip), src[i+2:]
	}
}

func appendField(dst, field []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(field))), field...)
}

func cutField(s string) (field, rest string, ok bool) {
	n, width := binary.Uvarint(value.BytesOf(s))
	if width <= 0 || n > uint64(len(s)-width) {
		return "", "", false
	}
	return s[width : width+int(n)], s[width+int(n):], true
}
