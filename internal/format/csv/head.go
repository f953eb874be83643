package csv

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/format/hive"
	"github.com/sluice/sluice/internal/text/lines"
	"github.com/sluice/sluice/internal/value"
	"github.com/sluice/sluice/internal/value/cell"
)

const (
	headSize   = 256 << 10
	maxTitle   = 100 // lines above the header
	sampleRows = 200 // rows that are searched for clues even when no cell needs one
)

// head is the first headSize bytes of a file. Every split derives the file's
// layout from these bytes and no others, so all of them agree on it.
type head struct {
	*Table
	text    string
	whole   bool           // whether the file ends here
	folders []*hive.Column // for each field, or nil
}

// layout is what is the same for all the rows of a file.
type layout struct {
	*syntax
	columns []column
	folders []*hive.Column // of the fields that have no column
	least   int            // the fewest cells that a row may have
	top     int            // the offset of the first row
	eol     string         // the likely ending of a row
	header  string         // as it is spelt, or "" if there is none
	titles  []string       // its cells, folded
	wary    bool           // whether a repeat of the header would pass for a record
}

// setHeader notes the header, which files that were joined repeat. The title of a
// single column, or titles of one letter, are as likely to be data.
func (l *layout) setHeader(text string, cells []token) {
	n := len(l.columns)
	l.header, l.titles = strings.Clone(text), folded(cells)
	l.wary = n > 1 && len(text) > n+(n-1)*len(l.sep) &&
		!slices.ContainsFunc(l.columns, func(c column) bool { return c.field != nil && !c.typ.Textual() })
}

func folded(cells []token) []string {
	names := make([]string, len(cells))
	for i, t := range cells {
		names[i] = strings.Clone(value.Fold(strings.Trim(t.text, lines.BOM+`"`)))
	}
	return names
}

// isHeader reports whether a row that is no record names every field, and if so
// whether in other columns than the file's header does. One title may be chance.
func (l *layout) isHeader(cells []token) (again, moved bool) {
	names := folded(cells)
	for i, c := range l.columns {
		if c.field == nil {
			continue
		}
		name := value.Fold(c.Name)
		if !slices.Contains(names, name) {
			return false, false
		}
		moved = moved || i >= len(names) || names[i] != name
	}
	known := slices.DeleteFunc(names, func(name string) bool { return !slices.Contains(l.titles, name) })
	again = l.header != "" && len(known) >= min(2, len(l.titles))
	return again, again && moved
}

// column is one column of a file. Its field is nil if the struct has none for it.
type column struct {
	*field
	title  string
	parser cell.Parser
	empty  bool // whether it only follows a separator at the end of each row
}

// layout returns nil for a file with nothing in it.
func (h *head) layout() (*layout, error) {
	top := len(h.text) - len(strings.TrimPrefix(h.text, lines.BOM))
	if h.whole && !h.NoHeader && strings.Trim(h.text[top:], " \t\r\n") == "" {
		return nil, nil
	}
	seps := []string{h.Separator}
	if !h.Fixed {
		seps = append(seps, slices.DeleteFunc([]string{",", ";", "\t", "|", "::"}, func(s string) bool { return s == h.Separator })...)
	}
	line, next := cutLine(h.text[top:])
	if sep, ok := strings.CutPrefix(line, "sep="); ok && sep != "" && checkSeparator(sep[:1]) == nil && strings.Trim(sep, sep[:1]) == "" {
		if top += next; !h.Fixed {
			seps = []string{strings.Clone(sep[:1])}
		}
	}
	find := h.byName
	if h.NoHeader {
		find = h.byPosition
	}
	l, err := find(top, seps)
	if err != nil {
		return nil, err
	}
	if l.eol = "\n"; next-len(line) == len("\r\n") {
		l.eol = "\r\n"
	}
	h.settleStyles(l)
	return l, nil
}

// rows calls yield with each row from p on that is not blank, and is known to be whole.
func (h *head) rows(s *syntax, p int, yield func([]token) bool) {
	var cells []token
	for p < len(h.text) {
		var r shape
		cells, r = s.row(h.text[p:], cells[:0], headSize)
		if p += r.end; r.open || p == len(h.text) && !h.whole || !r.blank && !yield(cells) {
			return
		}
		p++
	}
}

// byPosition binds the fields to the first columns, and any that are left to folders.
// The separator is the first of seps, unless that gives too few columns and just one
// other gives enough.
func (h *head) byPosition(top int, seps []string) (*layout, error) {
	needed := len(h.fields)
	for needed > 1 && h.folders[needed-1] != nil {
		needed--
	}
	var fitting []*layout
	for i, sep := range seps {
		s := h.syntax(sep)
		width, least := h.widths(s, top, needed)
		if width >= needed {
			fitting = append(fitting, &layout{syntax: s, columns: make([]column, width), least: least})
		}
		if i == 0 && (len(fitting) == 1 || width == 0) {
			break
		}
	}
	l := &layout{syntax: h.syntax(seps[0]), columns: make([]column, needed), least: needed}
	if len(fitting) == 1 {
		l = fitting[0]
	}
	bound := min(len(h.fields), len(l.columns))
	l.folders, l.least = h.folders[bound:], max(l.least, bound)
	for i := range bound {
		l.columns[i] = column{field: &h.fields[i], title: fmt.Sprintf("%d (%s)", i+1, h.fields[i].Name)}
	}
	l.top = top
	return l, nil
}

// widths gives the commonest number of cells in the first rows, or 0 if the head
// holds no whole row, and the least number that is enough.
func (h *head) widths(s *syntax, top, enough int) (usual, least int) {
	counts, seen := map[int]int{}, 0
	h.rows(s, top, func(cells []token) bool {
		width := len(cells)
		if counts[width]++; counts[width] > counts[usual] || counts[width] == counts[usual] && width == enough {
			usual = width
		}
		if width >= enough && (least == 0 || width < least) {
			least = width
		}
		seen++
		return seen < sampleRows
	})
	return usual, least
}

// settleStyles lets the first rows decide how 1,234 and 03/04/2020 are read.
func (h *head) settleStyles(l *layout) {
	clues, seen := make([]value.Clues, len(l.columns)), 0
	var all value.Clues
	h.rows(l.syntax, l.top, func(cells []token) bool {
		if len(cells) != len(l.columns) {
			return true
		}
		for i := range l.columns {
			if f := l.columns[i].field; f != nil {
				clues[i] |= f.typ.Clues(cells[i].text)
				all |= clues[i]
			}
		}
		seen++
		return seen < sampleRows || slices.Contains(clues, value.Unsure)
	})
	for i := range l.columns {
		if c := &l.columns[i]; c.field != nil {
			c.parser = c.typ.NewParser(h.style(l.sep, clues[i], all))
			// A writer that had decimal commas would not put commas between cells.
			c.parser.Thousands = l.sep == "," && c.parser.Likely == '.' && all&value.Comma == 0
		}
	}
}
