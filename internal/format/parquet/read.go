package parquet

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"unsafe"

	"github.com/sluice/sluice/internal/format/hive"
	"github.com/sluice/sluice/internal/format/parquet/column"
	spec "github.com/sluice/sluice/internal/spec"
	"github.com/sluice/sluice/internal/spec/record"
	"github.com/sluice/sluice/internal/value"
)

// readAhead is how many bytes the columns of a reader ask their storage for at once, in all.
const readAhead = 2 << 20

// Reader yields the rows of a split.
type Reader[T any] struct {
	*reader
	records []T // the batch
}

type reader struct {
	next   int // in the batch
	ready  int // how many of its records need no more work
	filled int

	file    *io.SectionReader
	footer  *column.Footer
	columns []*cursor
	batch   batch
	rest    *plan // the fields that are not in the batch
	rows    assembler

	todo []span
	span span  // whose from is the row after the batch
	err  error // that ended the reading
}

// Open starts on a split.
func (c Codec[T]) Open(s spec.Split) (*Reader[T], error) {
	r, err := c.open(s)
	if err != nil {
		return nil, err
	}
	records := make([]T, r.batch.size)
	r.use(unsafe.Pointer(&records[0]))
	return &Reader[T]{r, records}, nil
}

// ReaderMemory is about how many bytes the reader of a split holds.
func (c Codec[T]) ReaderMemory(s spec.Split) (bytes int64) {
	r, err := c.open(s)
	if err != nil || len(r.todo) == 0 { // Open reports the error
		return 0
	}
	for _, cur := range r.columns {
		bytes += r.footer.Groups[r.todo[0].group].Chunks[cur.node.Column].Memory(r.file)
	}
	return bytes + min(bytes, readAhead)
}

func (c *codec) open(s spec.Split) (r *reader, err error) {
	r = &reader{rows: assembler{heap: c.tree.NewHeap()}, span: span{group: -1}}
	if r.file, err = spec.RandomAccess(s); err != nil {
		return nil, fmt.Errorf("reading Parquet: %w", err)
	}
	if r.footer, err = c.footers.Read(r.file); err != nil {
		return nil, err
	}
	root := c.tree.Root
	r.rest = &plan{node: r.footer.Root, to: root}
	if err := r.rest.record(hive.Of(s)); err != nil {
		return nil, fmt.Errorf("reading Parquet into %s: %w", root.Go, err)
	}
	r.columns = r.rest.columns
	for _, cur := range r.columns {
		cur.Reader = column.NewReader(r.file, cur.node, readAhead/len(r.columns))
	}
	r.batch = batch{stride: root.Size, size: min(max(batchBytes/int(root.Size+1), 64), column.MaxBatch)}
	r.rest.fields = slices.DeleteFunc(r.rest.fields, func(f part) bool {
		if f.batched() {
			r.batch.fields = append(r.batch.fields, f)
		}
		return f.batched()
	})
	start, end := s.Bounds()
	r.todo = spans(r.footer.Groups, start, end, !r.keepsGroupsWhole() && !slices.ContainsFunc(r.columns, func(c *cursor) bool { return c.node.Rep > 0 }))
	return r, nil
}

// use gives the batch its records, and fills in once the missing fields that records can share.
func (r *reader) use(records unsafe.Pointer) {
	r.batch.base = records
	r.rest.missing = slices.DeleteFunc(r.rest.missing, func(f fallback) bool {
		shared := f.Type.Kind <= value.Time
		for i := 0; shared && i < r.batch.size; i++ {
			shared = f.fill(r.rest.to.At(records, i), &r.rows.heap) == nil // or else each record reports it
		}
		return shared
	})
}

// Read overwrites *rec with the next record, or returns io.EOF.
func (r *Reader[T]) Read(rec *T) error {
	if i := r.next; i < r.ready {
		*rec, r.next = r.records[i], i+1
		return nil
	}
	if err := r.advance(); err != nil {
		return err
	}
	*rec = r.records[r.next-1]
	return r.finish(unsafe.Pointer(rec))
}

// Buffered gives the records of the batch that need no more work.
func (r *Reader[T]) Buffered() []T { return r.records[r.next:max(r.next, r.ready)] }

// Discard passes over n of them.
func (r *reader) Discard(n int) { r.next += n }

// advance steps to the next record of the batch, or of a new one.
func (r *reader) advance() error {
	if r.err == nil && r.next == r.filled {
		r.next, r.ready, r.filled = 0, 0, 0
		r.err = r.fill()
	}
	if r.err == nil {
		r.next++
	}
	return r.err
}

func (r *reader) fill() (err error) {
	for r.span.from == r.span.to {
		if err := r.nextSpan(); err != nil {
			return err
		}
	}
	if r.filled, err = r.batch.fill(int(min(r.span.to-r.span.from, int64(r.batch.size))), &r.rows.heap); err != nil {
		return unreadable(err)
	}
	if r.span.from += int64(r.filled); r.batch.faults == nil && len(r.rest.fields)+len(r.rest.missing) == 0 {
		r.ready = r.filled
	}
	return nil
}

func unreadable(cause error) error { return fmt.Errorf("unreadable Parquet data: %w", cause) }

func (r *reader) nextSpan() error {
	for _, c := range r.columns {
		if c.node.Rep > 0 && r.span.group >= 0 {
			if def, _ := r.rows.peek(c); def >= 0 { // it has entries past the last row
				r.rows.stop(c, errLevels)
			}
		}
	}
	if r.rows.corrupt != nil {
		return unreadable(r.rows.corrupt)
	} else if len(r.todo) == 0 {
		return io.EOF
	}
	r.span, r.todo = r.todo[0], r.todo[1:]
	r.expect()
	for _, c := range r.columns {
		c.next, c.loaded = 0, 0
		if err := c.Start(r.footer.Groups[r.span.group].Chunks[c.node.Column], r.span.from); err != nil {
			return unreadable(c.blame(err))
		}
	}
	return nil
}

// finish adds to a record of the batch the fields that are read a row at a time.
func (r *reader) finish(rec unsafe.Pointer) error {
	r.rows.start()
	fault := r.rows.record(r.rest, rec, 0)
	if r.rows.corrupt != nil {
		r.err = unreadable(r.rows.corrupt)
		return r.err
	}
	if r.batch.faults != nil {
		fault = cmp.Or(r.batch.faults[r.next-1], fault)
	}
	return record.Bad(fault)
}

// Last gives the place of the last record, and the values of its columns that were read.
func (r *reader) Last() (place, text string) {
	if r.span.group < 0 {
		return "", ""
	}
	if place = fmt.Sprintf("row group %d", r.span.group+1); r.next == 0 {
		return place, ""
	}
	if r.err == nil {
		text = spellRow(append(r.batch.entries(r.next-1), r.rows.shown...))
	}
	return fmt.Sprintf("row %d of %s", r.span.from-int64(r.filled-r.next), place), text
}
