package lines

import "math"

// Peek returns text that Read has yet to yield, in which only LF ends a line. It
// may be empty, and may end within a line. It is for a Reader made by [New].
func (r *Reader) Peek() string { return r.text[r.pos:max(r.pos, r.cr)] }

// Rest returns all the text that is in memory and that Read has yet to yield.
func (r *Reader) Rest() string { return r.text[r.pos:] }

// Extend makes [Reader.Rest] longer, or fails as [Blocks.Extend] does.
func (r *Reader) Extend() error {
	text, err := r.blocks.Extend(r.Rest())
	if err == nil {
		r.base += int64(r.pos)
		r.text, r.pos, r.cr = text, 0, -1
	}
	return err
}

// PassEnd lets Read go on to the end of the file, past that of the split.
func (r *Reader) PassEnd() { r.end = math.MaxInt64 }

// Stop makes Read return io.EOF from now on.
func (r *Reader) Stop() { r.end = -1 }

// Unended reports whether the last line ended with the file, and had no line ending.
func (r *Reader) Unended() bool {
	return r.pos > 0 && r.text[r.pos-1] != '\n' && r.text[r.pos-1] != '\r'
}

// Skip passes over count whole lines at the start of [Reader.Peek], which with
// their endings are size bytes long. Last is not told of them.
func (r *Reader) Skip(count, size int) {
	r.count += int64(count)
	r.pos += size
}
