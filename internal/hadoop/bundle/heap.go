package bundle

import (
	"strings"

	"github.com/sluice/sluice/internal/shuffle/radix"
	"github.com/sluice/sluice/internal/value"
)

// cursor is the place that the merge has reached in a bundle.
type cursor struct {
	source      int
	key, values string // the entry in hand, less the values that have gone
	rest        string // the entries that follow

	// A heap orders cursors by these, in turn.
	rank   int
	word   uint64 // the start of text
	text   string
	serial int // older bundles go first, so that few are open
}

func (c *cursor) less(d *cursor) bool {
	if c.rank != d.rank {
		return c.rank < d.rank
	}
	if c.word != d.word {
		return c.word < d.word
	}
	order := strings.Compare(c.text, d.text)
	return order < 0 || order == 0 && c.serial < d.serial
}

func prefix(s string) uint64 { return radix.Prefix(value.BytesOf(s), 8) }

// heap has its least cursor first.
type heap []*cursor

// second gives the least but one, which there must be.
func (h heap) second() *cursor {
	if len(h) > 2 && h[2].less(h[1]) {
		return h[2]
	}
	return h[1]
}

func (h *heap) push(c *cursor) {
	*h = append(*h, c)
	for all, i := *h, len(*h)-1; i > 0 && all[i].less(all[(i-1)/2]); i = (i - 1) / 2 {
		all[i], all[(i-1)/2] = all[(i-1)/2], all[i]
	}
}

func (h *heap) pop() *cursor {
	all := *h
	c, last := all[0], len(all)-1
	all[0], all[last], *h = all[last], nil, all[:last]
	h.sink()
	return c
}

// sink moves the first cursor down to its place.
func (h heap) sink() {
	for i, child := 0, 1; child < len(h); i, child = child, 2*child+1 {
		if child+1 < len(h) && h[child+1].less(h[child]) {
			child++
		}
		if !h[child].less(h[i]) {
			return
		}
		h[i], h[child] = h[child], h[i]
	}
}
