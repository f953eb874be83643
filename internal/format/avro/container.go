package avro

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/twmb/avro"

	spec "github.com/sluice/sluice/internal/spec"
	"github.com/sluice/sluice/internal/spec/record"
	"github.com/sluice/sluice/internal/text/lines"
)

const (
	magic     = "Obj\x01"
	syncSize  = 16
	maxSchema = 4 << 20
)

var errTruncated = errors.New("the file is cut short")

// stream is a window on a file.
type stream struct {
	blocks *lines.Blocks
	rest   string // read, but not yet used
	offset int64  // of rest in the file
}

func openStream(s spec.Split, offset int64) (*stream, error) {
	file, err := s.Open(offset)
	return &stream{blocks: lines.NewBlocks(file), offset: offset}, err
}

// need makes rest at least n bytes long, or returns errTruncated.
func (s *stream) need(n int) (err error) {
	for len(s.rest) < n && err == nil {
		s.rest, err = s.blocks.Extend(s.rest)
	}
	switch err {
	case io.EOF:
		return errTruncated
	case record.ErrTooLarge:
		return errBlockTooLarge
	}
	return err
}

func (s *stream) drop(n int) { s.rest, s.offset = s.rest[n:], s.offset+int64(n) }

// parse runs read on what follows the first skip bytes, with more of the file each
// time that is too short, and returns the offset in rest at which it stopped.
func (s *stream) parse(skip int, read func(*decoder)) (end int, err error) {
	for {
		d := decoder{s: s.rest, i: skip}
		if read(&d); d.corrupt != errShort {
			return d.i, d.corrupt
		}
		if err := s.need(len(s.rest) + 1); err != nil {
			return 0, err
		}
	}
}

type header struct {
	schema *avro.Schema
	codec  string
	sync   string
}

// header reads the start of a file, and stops at the sync marker that ends it.
func (s *stream) header() (h header, err error) {
	if err := s.need(len(magic)); err != nil && err != errTruncated {
		return h, err
	}
	if !strings.HasPrefix(s.rest, magic) {
		return h, fmt.Errorf("not an Avro container file: it starts with %.8q, not %q", s.rest, magic)
	}
	var schema string
	end, err := s.parse(len(magic), func(d *decoder) {
		for left := d.count(); left > 0 && d.corrupt == nil; {
			switch key, text := d.take(d.long()), d.take(d.long()); key {
			case "avro.schema":
				schema = text
			case "avro.codec":
				h.codec = text
			}
			if left--; left == 0 {
				left = d.count()
			}
		}
		h.sync = strings.Clone(d.take(syncSize))
	})
	if err == nil && len(schema) > maxSchema {
		err = errors.New("the schema is longer than the limit of 4 MiB")
	}
	if err == nil {
		s.drop(end - syncSize)
		h.schema, err = parseSchema(strings.Clone(schema))
	}
	if err != nil {
		return h, fmt.Errorf("the Avro header: %w", err)
	}
	return h, nil
}

// seek moves to the next sync marker. It returns io.EOF if none starts before end.
func (s *stream) seek(sync string, end int64) error {
	for s.offset < end {
		if err := s.need(syncSize); err == errTruncated {
			break
		} else if err != nil {
			return err
		}
		if i := strings.Index(s.rest, sync); i >= 0 {
			s.drop(i)
			return nil
		}
		s.drop(len(s.rest) - syncSize + 1)
	}
	return io.EOF
}

// block reads the block after the sync marker at hand, and stops at the next
// marker. It returns io.EOF if the marker at hand is at or past end, or ends the file.
func (s *stream) block(sync string, end int64) (count int64, data string, err error) {
	if s.offset >= end {
		return 0, "", io.EOF
	}
	if err := s.need(syncSize + 1); err == errTruncated {
		return 0, "", io.EOF
	} else if err != nil {
		return 0, "", err
	}
	var size int64
	start, err := s.parse(syncSize, func(d *decoder) { count, size = d.long(), d.long() })
	switch {
	case err != nil:
		return 0, "", err
	case strings.HasPrefix(s.rest[syncSize:], magic):
		return 0, "", errors.New("another Avro file starts here, as cat would leave it: give them as separate files")
	case count < 0 || size < 0:
		return 0, "", errors.New("the block has a negative size")
	case size > record.MaxSize:
		return 0, "", errBlockTooLarge
	}
	next := start + int(size)
	if err := s.need(next + syncSize); err != nil {
		return 0, "", err
	}
	if s.rest[next:next+syncSize] != sync {
		return 0, "", errors.New("the block does not end in the file's sync marker")
	}
	// The next split starts at the first marker that it sees, which must be this one.
	if cut := end - s.offset; cut <= int64(next) && strings.Contains(s.rest[cut:next+syncSize-1], sync) {
		return 0, "", errors.New("the file's sync marker occurs inside a block, so the file cannot be split")
	}
	data = s.rest[start:next]
	s.drop(next)
	return count, data, nil
}
