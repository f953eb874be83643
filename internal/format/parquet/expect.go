package parquet

type (
	// remoteFile is a file that may be read over a network.
	remoteFile interface {
		// SharesPoorly reports whether each new place costs a request, and the job reads more than a sample.
		SharesPoorly() bool
	}
	// fetcher is a file that is fetched in ranges.
	fetcher interface {
		// Expect starts to fetch the ranges that will be read next.
		Expect(ranges [][2]int64)
	}
)

// keepsGroupsWhole spares a network a request for the header of each page before a piece of a
// row group. A sample must be the same on every storage.
func (r *reader) keepsGroupsWhole() bool {
	outer, _, _ := r.file.Outer()
	remote, ok := outer.(remoteFile)
	return ok && remote.SharesPoorly()
}

// expect has all the chunks of the next row group fetched at once. Where a piece of a
// group ends in each is not known.
func (r *reader) expect() {
	outer, _, _ := r.file.Outer()
	remote, ok := outer.(fetcher)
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
