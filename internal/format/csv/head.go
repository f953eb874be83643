package csv

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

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
	text  string
	whole bool // whether the file ends here
}

// layout is what is the same for all the rows of a file.
type layout struct {
	*syntax
	columns []column
	top     int      // the offset of the first row
	eol     string   // the likely ending of a row
	header  string   // as it is spelt, or "" if there is none
	titles  []string // its cells, folded
	wary    bool     // whether a repeat of the header would pass for a record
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
		name := value.Fold(c.name)
		if !slices.Contains(names, name) {
			return false, false
		}
		moved = moved || i >= len(names) || names[i] != name
	}
	known := slices.DeleteFunc(names, func(name string) bool { return !slices.Contains(l.titles, name) })
	again = l.header != "" && len(known) >= min(2, len(l.titles))
	return again, again && moved
}

func (l *layout) startsAsHeader(text string) bool {
	return strings.HasPrefix(strings.TrimPrefix(text, lines.BOM), l.header)
}

// column is one column of a file. Its field is nil if the struct has none for it.
type column struct {
	*field
	title  string
	parser cell.Parser
}

// layout returns nil for a file with nothing in it.
func (h *head) layout() (*layout, error) {
	top := len(h.text) - len(strings.TrimPrefix(h.text, lines.BOM))
	if h.whole && strings.Trim(h.text[top:], " \t\r\n") == "" {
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

// byName finds the header: the first line that, with one of the separators, names
// every field.
func (h *head) byName(top int, seps []string) (*layout, error) {
	nearest := fmt.Errorf("no header: no line among the first %d, within %d KiB, names the columns %s; for a file without a header use format.NoHeader",
		maxTitle, headSize>>10, quoteAll(h.fields, func(f field) string { return f.name }))
	found := 0
	for p, line := top, 1; p < len(h.text) && line <= maxTitle; line++ {
		for _, sep := range seps {
			l := &layout{syntax: newSyntax(sep)}
			cells, r := l.row(h.text[p:], nil, headSize)
			if r.open || p+r.end+1 >= len(h.text) && !h.whole {
				continue
			}
			missing, err := h.bind(l, cells)
			if n := len(h.fields) - len(missing); len(missing) == 0 {
				l.top = afterBreak(h.text, p+r.end)
				l.setHeader(h.text[p:p+r.end], cells)
				return l, cmp.Or(err, h.checkTitle(l, top, p))
			} else if n > found {
				found, nearest = n, fmt.Errorf("line %d: the header has no column %s, only %s",
					1+countBreaks(h.text[:p]), quoteAll(missing, func(s string) string { return s }), quoteAll(cells, func(t token) string { return t.text }))
			}
		}
		_, next := cutLine(h.text[p:])
		p += next
	}
	return nil, nearest
}

// bind gives each field the column that has its name.
func (h *head) bind(l *layout, cells []token) (missing []string, err error) {
	titles, byName := make([]string, len(cells)), make(map[string][]int)
	for i, t := range cells {
		if titles[i] = strings.TrimPrefix(t.text, guard); t.doubled {
			titles[i] = strings.ReplaceAll(titles[i], `""`, `"`)
		}
		name := value.Fold(titles[i])
		byName[name] = append(byName[name], i)
	}
	for i := range h.fields {
		f := &h.fields[i]
		alike := byName[value.Fold(f.name)]
		if len(alike) == 0 {
			missing = append(missing, f.name)
			continue
		}
		at := alike[0]
		if len(alike) > 1 {
			if exact := slices.DeleteFunc(slices.Clone(alike), func(j int) bool { return titles[j] != f.name }); len(exact) == 1 {
				at = exact[0]
			} else {
				err = fmt.Errorf("columns %d and %d of the header are both named %q", at+1, alike[1]+1, f.name)
			}
		}
		if l.columns == nil {
			l.columns = make([]column, len(cells))
		}
		l.columns[at] = column{field: f, title: value.Excerpt(titles[at])}
	}
	return missing, err
}

// checkTitle refuses to pass over a record, as in a file that was sorted with its
// header. Only numbers, dates and the like can tell one from a title.
func (h *head) checkTitle(l *layout, from, to int) (err error) {
	title := head{Table: h.Table, text: h.text[:to], whole: true}
	title.rows(l.syntax, from, func(cells []token) bool {
		if len(cells) != len(l.columns) {
			return true
		}
		typed := false
		for i, c := range l.columns {
			if c.field == nil || c.typ.Textual() {
				continue
			}
			if typed = typed || cells[i].text != ""; !c.typ.Fits(cells[i].text, h.style(l.sep, 0, 0)) {
				return true
			}
		}
		if typed {
			err = fmt.Errorf("line %d is the header, but there is a record above it; move the header to the top", 1+countBreaks(title.text))
		}
		return !typed
	})
	return err
}

// byPosition binds the fields to the first columns. The separator is the first
// of seps, unless that gives too few columns and just one other gives enough.
func (h *head) byPosition(top int, seps []string) (*layout, error) {
	var fitting []*layout
	for i, sep := range seps {
		s := newSyntax(sep)
		width := h.usualWidth(s, top)
		if width >= len(h.fields) {
			fitting = append(fitting, &layout{syntax: s, columns: make([]column, width)})
		}
		if i == 0 && (len(fitting) == 1 || width == 0) {
			break
		}
	}
	l := &layout{syntax: newSyntax(seps[0]), columns: make([]column, len(h.fields))}
	if len(fitting) == 1 {
		l = fitting[0]
	}
	for i := range h.fields {
		l.columns[i] = column{field: &h.fields[i], title: fmt.Sprintf("%d (%s)", i+1, h.fields[i].name)}
	}
	l.top = top
	return l, nil
}

// usualWidth is the commonest number of cells in the first rows, or 0 if the
// head holds no whole row.
func (h *head) usualWidth(s *syntax, top int) int {
	counts, usual, seen := map[int]int{}, 0, 0
	h.rows(s, top, func(cells []token) bool {
		width := len(cells)
		if counts[width]++; counts[width] > counts[usual] || counts[width] == counts[usual] && width == len(h.fields) {
			usual = width
		}
		seen++
		return seen < sampleRows
	})
	return usual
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
		}
	}
}

func quoteAll[T any](items []T, text func(T) string) string {
	const most = 20
	var list []string
	for _, item := range items[:min(most, len(items))] {
		list = append(list, value.Excerpt(text(item)))
	}
	if len(items) > most {
		list = append(list, fmt.Sprintf("and %d more", len(items)-most))
	}
	return strings.Join(list, ", ")
}
