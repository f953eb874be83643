package parquet

import "github.com/sluice/sluice/internal/format/parquet/column"

// A large row group is cut into pieces, so that several tasks share it. Each steps over
// the headers of the pages before its own, which bounds how many are worth having.
const (
	minPiece  = 16 << 20
	maxPieces = 16
)

// span is some rows of a row group.
type span struct {
	group    int
	from, to int64
}

// spans gives the rows of the split from start to end. A row group, or a piece of one,
// belongs to the split that holds its first byte. Only if no column is repeated can a
// group be cut, since only then does a page's header tell its rows.
func spans(groups []column.Group, start, end int64, cut bool) (own []span) {
	for i, g := range groups {
		size, pieces := max(g.End-g.Start, 0), int64(1)
		if cut {
			pieces = min(max(size/minPiece, 1), maxPieces)
		}
		row := func(piece int64) int64 { return g.Rows/pieces*piece + min(piece, g.Rows%pieces) }
		var first, last int64 // how many pieces start before the split does, and before it ends
		for piece := range pieces {
			at := g.Start + size/pieces*piece
			if at < start {
				first++
			}
			if at < end {
				last++
			}
		}
		if row(first) < row(last) {
			own = append(own, span{i, row(first), row(last)})
		}
	}
	return own
}
