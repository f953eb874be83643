package csv

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/value"
)

// byName finds the header: the first line that, with one of the separators, names
// every field that has no folder, and at least one.
func (h *head) byName(top int, seps []string) (*layout, error) {
	nearest := fmt.Errorf("no header: no line among the first %d, within %d KiB, names the columns %s; for a file without a header use format.NoHeader",
		maxTitle, headSize>>10, quoteAll(h.fields, func(f field) string { return f.Name }))
	found := 0
	var commented *layout // the last comment that would do
	for p, line := top, 1; p < len(h.text) && line <= maxTitle; line++ {
		text, next := cutLine(h.text[p:])
		after := p + next
		comment := h.Comment != "" && strings.HasPrefix(text, h.Comment)
		if comment {
			p, line = p+len(h.Comment), line-1
		}
		for _, sep := range seps {
			l := &layout{syntax: h.syntax(sep)}
			cells, r := l.row(h.text[p:], nil, headSize)
			if r.open || p+r.end+1 >= len(h.text) && !h.whole {
				continue
			}
			missing, err := h.bind(l, cells)
			if n := len(h.fields) - len(missing) - len(l.folders); n > 0 && len(missing) == 0 {
				l.top = afterBreak(h.text, p+r.end)
				l.setHeader(h.text[p:p+r.end], cells)
				if err = cmp.Or(err, h.checkTitle(l, top, p)); err == nil {
					h.align(l, cells)
				}
				if !comment || err != nil {
					return l, err
				}
				commented = l
			} else if n > found {
				found, nearest = n, fmt.Errorf("line %d: the header has no column %s, only %s",
					1+countBreaks(h.text[:p]), quoteAll(missing, func(s string) string { return s }), quoteAll(cells, func(t token) string { return t.text }))
				nearest = h.advise(nearest, text, true)
			}
		}
		if p = after; commented != nil && !comment && text != "" {
			break
		}
	}
	if commented != nil {
		return commented, nil
	}
	if line, _ := cutLine(h.text[top:]); found == 0 {
		nearest = h.advise(nearest, line, true)
	}
	return nil, nearest
}

// align fits the columns to rows that are not as wide as the header: where only
// one of them ends with a separator, or where R has put a name before each row.
func (h *head) align(l *layout, titles []token) {
	n := len(titles)
	width, _ := h.widths(l.syntax, l.top, n)
	if width == n-1 && titles[width].text == "" {
		l.columns = l.columns[:width]
	}
	if width == n+1 {
		trailing, quoted, fitsShifted, fitsAsIs := true, titles[0].quoted, true, false
		names, rows := map[string]bool{}, 0
		h.rows(l.syntax, l.top, func(cells []token) bool {
			if len(cells) == width {
				trailing, quoted = trailing && cells[n].text == "", quoted && cells[0].quoted
				fitsShifted, fitsAsIs = fitsShifted && h.fits(l, cells[1:]), fitsAsIs || h.fits(l, cells)
				names[cells[0].text], rows = true, rows+1
			}
			return rows < sampleRows
		})
		if trailing {
			l.columns = append(l.columns, column{empty: true})
		} else if len(names) == rows && fitsShifted && (quoted || !fitsAsIs) {
			l.columns = slices.Insert(l.columns, 0, column{})
		}
	}
	l.least = len(l.columns)
}

// fits reports whether each field that is not text could take its cell.
func (h *head) fits(l *layout, cells []token) bool {
	for i, c := range l.columns {
		if c.field != nil && !c.typ.Textual() && !c.typ.Fits(cells[i].text, h.style(l.sep, 0, 0)) {
			return false
		}
	}
	return true
}

// bind gives each field the column that has its name.
func (h *head) bind(l *layout, cells []token) (missing []string, err error) {
	titles := make([]string, len(cells))
	for i, t := range cells {
		if titles[i] = t.text; l.escaped(&t) {
			title, _ := l.unescape(nil, t.text)
			titles[i] = string(title)
		}
		titles[i] = strings.TrimPrefix(titles[i], guard)
	}
	l.columns = make([]column, len(cells))
	for i := range h.fields {
		f, best, at, twin := &h.fields[i], value.NoMatch, 0, 0
		for j, title := range titles {
			if m := f.Matches(f.Name, title); m > best {
				best, at, twin = m, j, 0
			} else if m == best && twin == 0 {
				twin = j
			}
		}
		switch {
		case best == value.NoMatch && h.folders[i] != nil:
			l.folders = append(l.folders, h.folders[i])
		case best == value.NoMatch:
			missing = append(missing, f.Name)
		case twin > 0:
			err = fmt.Errorf("columns %d and %d of the header are both named %q", at+1, twin+1, f.Name)
		default:
			l.columns[at] = column{field: f, title: value.Excerpt(titles[at])}
		}
	}
	return missing, err
}

// checkTitle refuses to pass over a record, as in a file that was sorted with its
// header. Only numbers, dates and the like can tell one from a title.
func (h *head) checkTitle(l *layout, from, to int) (err error) {
	title := head{Table: h.Table, text: h.text[:to], whole: true}
	title.rows(l.syntax, from, func(cells []token) bool {
		if len(cells) != len(l.columns) || !h.fits(l, cells) {
			return true
		}
		typed := false
		for i, c := range l.columns {
			typed = typed || c.field != nil && !c.typ.Textual() && cells[i].text != ""
		}
		if typed {
			err = fmt.Errorf("line %d is the header, but there is a record above it; move the header to the top", 1+countBreaks(title.text))
		}
		return !typed
	})
	return err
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
