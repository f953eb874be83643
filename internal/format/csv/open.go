package csv

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"reflect"
	"strings"
	"unsafe"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/sluice/sluice/internal/format/hive"
	spec "github.com/sluice/sluice/internal/spec"
	"github.com/sluice/sluice/internal/text/lines"
	"github.com/sluice/sluice/internal/value/cell"
)

// Open reads the rows of a split: those that start after its start and at or
// before its end, and in a file's first split any that starts at 0.
// T must be the struct of the table.
func Open[T any](t *Table, s spec.Split) (*Reader[T], error) {
	return open[T](t, s, 64<<10, maxSpan)
}

func open[T any](t *Table, s spec.Split, near, span int64) (*Reader[T], error) {
	r, err := t.open(s, near, span)
	if err != nil {
		return nil, err
	}
	stride := int(t.record.Size())
	size := min(batchRows+batchRows/4, 1+maxGrid/(1+stride))
	if r.ended { // a small file
		size = min(size, 1+len(r.text)/32)
	}
	records := make([]T, size)
	r.batch.records, r.batch.first, r.batch.stride = reflect.ValueOf(records), unsafe.Pointer(&records[0]), stride
	return &Reader[T]{r, records}, nil
}

func (t *Table) open(s spec.Split, near, span int64) (*reader, error) {
	if err := t.each(cell.Type.Readable); err != nil {
		return nil, err
	}
	start, end := s.Bounds()
	file, decoded, err := t.openText(s)
	if err != nil {
		return nil, err
	}
	none := &reader{end: -1}
	if decoded { // its offsets are not those of the text, so the first split reads it all
		if end = math.MaxInt64; start > 0 {
			return none, nil
		}
	}
	r := &reader{options: &t.Options, isPart: partFile.MatchString(s.Name()), blocks: lines.NewBlocks(dropFooter(file, t.Footer)), end: end, span: span}
	for len(r.text) <= headSize && !r.ended {
		if err := r.extend(); err != nil {
			return nil, err
		}
	}
	if err := lines.CheckText(r.text); err != nil {
		return nil, err
	}
	h := head{Table: t, text: r.text[:min(headSize, len(r.text))], whole: len(r.text) <= headSize}
	folders := hive.Of(s)
	for i := range t.fields {
		h.folders = append(h.folders, folders.Column(&t.fields[i].Field))
	}
	l, err := h.layout()
	if l == nil || err != nil {
		return none, err
	}
	r.layout = *l
	r.batch.plan(l, t.Null)
	if top := int64(l.top); start == 0 || start < top {
		r.pos, r.from, r.line = l.top, l.top, countBreaks(r.text[:top])
	} else if err := r.seek(&seeker{syntax: l.syntax, split: s, top: top, end: end, near: near, span: span, footer: t.Footer}, start); err != nil {
		return nil, fmt.Errorf("looking for the first row after byte %d: %w", start, err)
	}
	return r, nil
}

func (r *reader) seek(s *seeker, start int64) error {
	row, err := s.firstRow(start)
	if err != nil {
		return err
	}
	r.text, r.base, r.ended = "", row, false
	r.numbering = lines.Numbering{Split: s.split, Offset: row}
	if row <= r.end {
		file, err := s.split.Open(row)
		r.blocks = lines.NewBlocks(dropFooter(file, r.options.Footer))
		return err
	}
	return nil
}

// openText opens a file at its start, as UTF-8.
func (t *Table) openText(s spec.Split) (file io.Reader, decoded bool, err error) {
	if file, err = s.Open(0); err != nil {
		return nil, false, err
	}
	if t.Charset != nil {
		return transform.NewReader(file, unicode.BOMOverride(t.Charset.NewDecoder())), true, nil
	}
	mark, err := io.ReadAll(io.LimitReader(file, 2))
	file = io.MultiReader(bytes.NewReader(mark), file)
	if decoded = string(mark) == "\xff\xfe" || string(mark) == "\xfe\xff"; decoded {
		file = transform.NewReader(file, unicode.BOMOverride(transform.Nop))
	}
	return file, decoded, err
}

// footless holds back the last lines of a stream, and ends without them.
type footless struct {
	blocks *lines.Blocks
	lines  int    // that are not blank
	text   string // what has not been given out
	ready  int    // how much of text is known to lie above the footer
	err    error
}

func dropFooter(file io.Reader, n int) io.Reader {
	if n == 0 {
		return file
	}
	return &footless{blocks: lines.NewBlocks(file), lines: n}
}

func (f *footless) Read(p []byte) (int, error) {
	for f.ready == 0 {
		if f.err != nil {
			return 0, f.err
		}
		f.text, f.err = f.blocks.Extend(f.text)
		f.ready = len(f.text)
		for n := 0; n < f.lines && f.ready > 0; n++ {
			f.ready = 1 + strings.LastIndexAny(strings.TrimRight(f.text[:f.ready], " \t\r\n,;|"), "\r\n")
		}
	}
	n := copy(p, f.text[:f.ready])
	f.text, f.ready = f.text[n:], f.ready-n
	return n, nil
}
