package csv

// Frame gives the text before and after the rows in a file that holds only some of
// them, as Last gives them, and is read like this one.
func (r *Reader) Frame() (head, tail string) {
	if r.header == "" {
		return "", ""
	}
	return r.header + r.eol, ""
}
