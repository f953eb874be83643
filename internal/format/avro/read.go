package avro

import (
	"errors"
	"fmt"
	"io"
	"unsafe"

	"github.com/sluice/sluice/internal/format/hive"
	spec "github.com/sluice/sluice/internal/spec"
	"github.com/sluice/sluice/internal/spec/record"
	"github.com/sluice/sluice/internal/value"
)

// Reader yields the records of the blocks whose leading sync marker starts in a
// split. The marker that ends the header leads the first block.
type Reader[T any] struct {
	header
	file   *stream
	end    int64
	blocks *decompressor
	plan   *plan
	err    error // that ended the reading

	block      decoder
	blockAt    int64
	count, nth int64 // the block's records, and how many of them have been started
	from       int   // where the last record starts in the block
}

// Open starts on a split.
func (c Codec[T]) Open(s spec.Split) (*Reader[T], error) {
	start, end := s.Bounds()
	r := &Reader[T]{end: end, block: decoder{heap: c.tree.NewHeap()}}
	var err error
	if r.file, err = openStream(s, 0); err != nil {
		return nil, err
	}
	if r.header, err = r.file.header(); err != nil {
		return nil, err
	}
	if r.blocks, err = newDecompressor(r.codec, s); err != nil {
		return nil, err
	}
	if r.plan, err = resolve(r.schema, c.tree.Root, hive.Of(s)); err != nil {
		return nil, fmt.Errorf("reading Avro into %s: %w", c.tree.Root.Go, err)
	}
	if r.blockAt = start; start > r.file.offset {
		if r.file, err = openStream(s, start); err != nil {
			return nil, err
		}
		r.err = r.file.seek(r.sync, end)
	}
	return r, nil
}

// Read overwrites *rec with the next record, or returns io.EOF.
func (r *Reader[T]) Read(rec *T) error {
	for r.err == nil && r.nth == r.count {
		r.err = r.nextBlock()
	}
	if r.err != nil {
		return r.err
	}
	var zero T
	*rec = zero
	d := &r.block
	r.nth, r.from = r.nth+1, d.i
	d.heap.Reset()
	fault := d.value(r.plan, unsafe.Pointer(rec), 0)
	if r.plan.wire != wireRecord { // which counts itself
		d.moved(r.from)
	}
	if r.nth == r.count && d.i < len(d.s) {
		d.stop(errLeftOver)
	}
	if d.corrupt != nil {
		r.err = unreadable(d.corrupt)
		return r.err
	}
	return record.Bad(fault)
}

var errLeftOver = errors.New("the block has bytes after its last record")

func unreadable(cause error) error { return fmt.Errorf("unreadable Avro data: %w", cause) }

func (r *Reader[T]) nextBlock() error {
	r.blockAt, r.nth, r.count = r.file.offset+syncSize, 0, 0
	count, data, err := r.file.block(r.sync, r.end)
	if err == io.EOF {
		return err
	} else if err != nil {
		return unreadable(err)
	}
	plain, err := r.blocks.decompress(value.BytesOf(data))
	if err != nil {
		// Not wrapped, lest a codec's io.EOF pass for the end of the file.
		return unreadable(fmt.Errorf("%s: %v", r.codec, err))
	}
	if count == 0 && len(plain) > 0 {
		return unreadable(errLeftOver)
	}
	r.count, r.block.s, r.block.i, r.block.empty = count, value.StringOf(plain), 0, 0
	return nil
}

// Last gives the place of the last record, and the whole of it as JSON.
func (r *Reader[T]) Last() (place, text string) {
	place = fmt.Sprintf("the block at byte %d", r.blockAt)
	if r.nth == 0 {
		return place, ""
	}
	if r.err == nil {
		text = r.describe(r.block.s[r.from:r.block.i])
	}
	return fmt.Sprintf("record %d of %s", r.nth, place), text
}

func (r *Reader[T]) describe(raw string) string {
	const maxDescribed = 256 << 10 // a byte may become a map
	if len(raw) > maxDescribed {
		return fmt.Sprintf("%q", raw)
	}
	var v any
	if _, err := r.schema.Decode([]byte(raw), &v); err == nil {
		if text, err := r.schema.EncodeJSON(v); err == nil {
			return string(text)
		}
	}
	return fmt.Sprintf("%q", raw)
}
