package lines

// Peek returns text that Read has yet to yield, in which only LF ends a line. It
// may be empty, and may end within a line. It is for a Reader made by [New].
func (r *Reader) Peek() string { return r.text[r.pos:max(r.pos, r.cr)] }

// Skip passes over count whole lines at the start of [Reader.Peek], which with
// their endings are size bytes long. Last is not told of them.
func (r *Reader) Skip(count, size int) {
	r.count += int64(count)
	r.pos += size
}
