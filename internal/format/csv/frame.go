package csv

import (
	"strings"

	"github.com/sluice/sluice/internal/text/lines"
)

// Frame gives the text before and after the rows in a file that holds only some of
// them, as Last gives them, and is read like this one.
func (r *reader) Frame() (head, tail string) {
	if r.options == nil { // the split has no rows
		return "", ""
	}
	if r.options.Charset != nil { // the rows are UTF-8 by now
		head = lines.BOM
	}
	if r.sep != r.options.Separator && !strings.Contains(",;\t|::", r.sep) { // only such a line can have chosen it
		head += "sep=" + r.sep + r.eol
	}
	if r.header != "" {
		head += r.header + r.eol
	}
	return head, strings.Repeat("footer"+r.eol, r.options.Footer)
}
