package lines

import (
	"errors"
	"fmt"
	"strings"
)

// binaries are the kinds of file that get mistaken for text.
var binaries = []struct{ start, name, advice string }{
	{"\x1f\x8b\x08", "gzip", "decompress it, or end its name with .gz"},
	{"\x28\xb5\x2f\xfd", "zstd", "decompress it, or end its name with .zst"},
	{"\x50\x2a\x4d\x18", "zstd", "decompress it, or end its name with .zst"},
	{"BZh91AY&SY", "bzip2", "decompress it, or end its name with .bz2"},
	{"\xfd7zXZ\x00", "xz", "decompress it"},
	{"PK\x03\x04", "zip or spreadsheet", "unpack it, or save it as CSV"},
	{"Obj\x01", "Avro", "give the job format.Avro as its Input"},
	{"PAR1\x15", "Parquet", "convert it to CSV, JSON Lines or Avro"},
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
