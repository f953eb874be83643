package parquet

// remoteFile is a file that is fetched over a network.
type remoteFile interface {
	// Expect starts to fetch the ranges that will be read next.
	Expect(ranges [][2]int64)
	// ReadInFull is false if the job reads only a sample of the file.
	ReadInFull() bool
}

func (r *reader) remote() remoteFile {
	outer, _, _ := r.file.Outer()
	remote, _ := outer.(remoteFile)
	return remote
}

// keepsGroupsWhole spares a network the pages that the pieces of a row group share,
// which may be all of them. A sample must be the same on every storage.
func (r *reader) keepsGroupsWhole() bool { return r.remote() != nil && r.remote().ReadInFull() }

// expect has all the chunks of the next row group fetched at once. Where a piece of a
// group ends in each is not known.
func (r *reader) expect() {
	remote := r.remote()
	if remote == nil {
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
