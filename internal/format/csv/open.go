package csv

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	spec "github.com/sluice/sluice/internal/spec"
	"github.com/sluice/sluice/internal/text/lines"
	"github.com/sluice/sluice/internal/value"
	"github.com/sluice/sluice/internal/value/cell"
)

// Open reads the rows of a split: those that start after its start and at or
// before its end, and in a file's first split any that starts at 0.
func (t *Table) Open(s spec.Split) (*Reader, error) {
	return t.open(s, 64<<10, maxSpan)
}

func (t *Table) open(s spec.Split, near, span int64) (*Reader, error) {
	if err := t.each(cell.Type.Readable); err != nil {
		return nil, err
	}
	start, end := s.Bounds()
	file, utf16, err := openText(s)
	if err != nil {
		return nil, err
	}
	none := &Reader{end: -1}
	if utf16 { // its offsets are not those of the text, so the first split reads it all
		if end = math.MaxInt64; start > 0 {
			return none, nil
		}
	}
	r := &Reader{blocks: lines.NewBlocks(file), end: end, span: span}
	for len(r.text) <= headSize && !r.ended {
		if err := r.extend(); err != nil {
			return nil, err
		}
	}
	if err := lines.CheckText(r.text); err != nil {
		return nil, err
	}
	h := head{Table: t, text: r.text[:min(headSize, len(r.text))], whole: len(r.text) <= headSize}
	l, err := h.layout()
	if l == nil || err != nil {
		return none, err
	}
	r.layout, r.ops = *l, compile(l)
	if top := int64(l.top); start == 0 || start < top {
		r.pos, r.from, r.line = l.top, l.top, countBreaks(r.text[:top])
	} else if err := r.seek(&seeker{syntax: l.syntax, split: s, top: top, end: end, near: near, span: span}, start); err != nil {
		return nil, fmt.Errorf("looking for the first row after byte %d: %w", start, err)
	}
	r.reuse = !slices.ContainsFunc(t.fields, func(f field) bool { return f.typ.Kind == value.String })
	r.openFastPath()
	return r, nil
}

func (r *Reader) seek(s *seeker, start int64) error {
	row, err := s.firstRow(start)
	if err != nil {
		return err
	}
	r.text, r.base, r.ended = "", row, false
	r.numbering = lines.Numbering{Split: s.split, Offset: row}
	if row <= r.end {
		file, err := s.split.Open(row)
		r.blocks = lines.NewBlocks(file)
		return err
	}
	return nil
}

// openText opens a file at its start, as UTF-8.
func openText(s spec.Split) (file io.Reader, utf16 bool, err error) {
	if file, err = s.Open(0); err != nil {
		return nil, false, err
	}
	mark, err := io.ReadAll(io.LimitReader(file, 2))
	file = io.MultiReader(bytes.NewReader(mark), file)
	if utf16 = string(mark) == "\xff\xfe" || string(mark) == "\xfe\xff"; utf16 {
		file = transform.NewReader(file, unicode.BOMOverride(transform.Nop))
	}
	return file, utf16, err
}
