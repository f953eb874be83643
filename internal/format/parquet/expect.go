package parquet

// expect tells a file that is fetched over a network which chunks come next, so that
// it can ask for all of them at once. Where a piece of a row group ends in each is
// not known.
func (r *reader) expect() {
	outer, _, _ := r.file.Outer()
	remote, ok := outer.(interface{ Expect(ranges [][2]int64) })
	if !ok {
		return
	}
	var ranges [][2]int64
	if group := r.footer.Groups[r.span.group]; r.span.from == 0 && r.span.to == group.Rows {
		for _, c := range r.columns {
			ranges = append(ranges, group.Chunks[c.node.Column].Bounds())
		}
	}
	remote.Expect(ranges)
}
