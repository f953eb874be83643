package lines

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
	"strings"
	"unicode/utf8"
)

// binaries are the kinds of file that get mistaken for text.
var binaries = []struct{ start, name, advice string }{
	{"\x1f\x8b\x08", "gzip", "decompress it, or end its name with .gz"},
	{"\x28\xb5\x2f\xfd", "zstd", "decompress it, or end its name with .zst"},
	{"\x50\x2a\x4d\x18", "zstd", "decompress it, or end its name with .zst"},
	{"BZh91AY&SY", "bzip2", "decompress it, or end its name with .bz2"},
	{"\xfd7zXZ\x00", "xz", "decompress it, or end its name with .xz"},
	{"PK\x03\x04", "zip or spreadsheet", "unpack it, or save it as CSV"},
	{"Obj\x01", "Avro", "give the job format.Avro as its Input"},
	{"PAR1\x15", "Parquet", "give the job format.Parquet as its Input"},
	{"SEQ\x06", "SequenceFile", "convert it, as with hadoop fs -text"},
}

// CheckText refuses a file whose first bytes show that it is not text.
func CheckText(head string) error {
	for _, b := range binaries {
		if strings.HasPrefix(head, b.start) {
			return fmt.Errorf("this is %s data, not text: %s", b.name, b.advice)
		}
	}
	if strings.HasPrefix(head[min(len(head), 256):], "\x00ustar") {
		return errors.New("this is a tar archive, not text: unpack it")
	}
	return nil
}

// headSize is how much of a file is judged.
const headSize = 4 << 10

var errBinary = errors.New("this is binary data, not text: if it is compressed, give its name the right ending " +
	"(.gz, .zst, .bz2, .xz, .snappy or .lz4) or decompress it; otherwise it needs an Input format")

// isBinary goes by the control characters that text has no use for. A few of one kind may
// be strays, but binary data has many kinds, or some in bytes that are not UTF-8 either.
func isBinary(head string) bool {
	// NUL, 4 to 6 and 14 to 25. The others lay out text, drive terminals, or separate Hive's fields.
	const useless uint32 = 1 | 7<<4 | 0xfff<<14
	head = head[:min(len(head), headSize)]
	if !mayHaveUseless(head) {
		return false
	}
	var seen uint32
	count, invalid := 0, 0
	for i, r := range head {
		if r < ' ' && useless>>r&1 != 0 {
			seen, count = seen|1<<r, count+1
		} else if r == utf8.RuneError && i+utf8.UTFMax <= len(head) && !strings.HasPrefix(head[i:], "\ufffd") {
			invalid++
		}
	}
	kinds := bits.OnesCount32(seen)
	return count*100 >= len(head) && (kinds >= 5 || kinds >= 2 && invalid > 0 || count > 1 && invalid*8 >= len(head))
}

// mayHaveUseless looks for a byte below 7 or from 14 to 25, eight at a time, which
// spares most files the slow count.
func mayHaveUseless(head string) bool {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	var found uint64
	for ; len(head) >= 8; head = head[8:] {
		w := binary.LittleEndian.Uint64([]byte(head[:8]))
		raised := w | tops // a byte's top bit then survives a subtraction if the rest is as large
		found |= (^(raised - 7*ones) | (raised-14*ones)&^(raised-26*ones)) &^ w
	}
	return found&tops != 0 || strings.ContainsFunc(head, func(r rune) bool { return r < 7 || r >= 14 && r < 26 })
}

// isBareUTF16 tells UTF-16 with no byte order mark by its high bytes: they are small for
// the European and Arabic scripts, and NUL for ASCII.
func isBareUTF16(head string) bool {
	head = head[:min(len(head), headSize)&^1]
	if !strings.Contains(head, "\x00") {
		return false
	}
	var small [2]int
	for i := range len(head) {
		if head[i] < '\t' {
			small[i%2]++
		}
	}
	units := len(head) / 2
	return units >= 2 && max(small[0], small[1])*10 >= units*8 && min(small[0], small[1])*10 <= units
}
