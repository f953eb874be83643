package bins

// Allocated is the size of the chunks that b holds.
func (b *Bins) Allocated() int64 { return b.allocated }
