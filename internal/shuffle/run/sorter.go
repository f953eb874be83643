package run

import (
	"encoding/binary"

	"github.com/sluice/sluice/internal/shuffle/mem"
	"github.com/sluice/sluice/internal/shuffle/radix"
)

// Overhead is what a Sorter needs for an entry, besides its key and value.
const Overhead = 2*16 + 4

// Sorter orders up to 4 GiB of entries in memory, by partition and then by key.
// The zero value is empty. One that has been used must be freed.
type Sorter struct {
	data         mem.Buffer[byte] // for each entry: the value's length, the key, the value
	items, spare mem.Buffer[radix.Item]
}

// Len returns the number of entries.
func (s *Sorter) Len() int { return len(s.items.S) }

// Size returns the bytes needed to hold and sort the entries.
func (s *Sorter) Size() int { return len(s.data.S) + (Overhead-4)*len(s.items.S) }

// Add copies an entry in.
func (s *Sorter) Add(key, value []byte) {
	s.items.Extend(1)[0] = radix.Item{Off: uint32(len(s.data.S) + 4), Len: uint32(len(key))}
	b := s.data.Extend(4 + len(key) + len(value))
	binary.LittleEndian.PutUint32(b, uint32(len(value)))
	copy(b[4:], key)
	copy(b[4+len(key):], value)
}

// Sort orders the entries. A nil partition puts them all in partition 0.
func (s *Sorter) Sort(partition func(key []byte) int) {
	items, spare := s.items.S, s.spare.Resize(s.Len())
	if partition != nil {
		for i, it := range items {
			end := it.Off + it.Len
			items[i].Word = uint64(partition(s.data.S[it.Off:end:end]))
		}
		radix.Words(items, spare)
	}
	for part := range radix.Ties(items) {
		p := part[0].Word
		radix.Strings(part, spare, s.data.S)
		for i := range part {
			part[i].Word = p
		}
	}
}

// Each passes the entries to visit in their present order, until it fails.
func (s *Sorter) Each(visit func(partition int, key, value []byte) error) error {
	data, items := s.data.S, s.items.S
	for i, it := range items {
		ahead := items[min(i+16, len(items)-1)]
		mem.Prefetch(&data[ahead.Off-4])
		mem.Prefetch(&data[ahead.Off+ahead.Len-1])
		end := it.Off + it.Len
		value := data[end : end+binary.LittleEndian.Uint32(data[it.Off-4:])]
		if err := visit(int(it.Word), data[it.Off:end], value); err != nil {
			return err
		}
	}
	return nil
}

// Reset forgets the entries and keeps the memory.
func (s *Sorter) Reset() { s.data.S, s.items.S = s.data.S[:0], s.items.S[:0] }

// Free forgets the entries and releases the memory.
func (s *Sorter) Free() {
	s.data.Free()
	s.items.Free()
	s.spare.Free()
}
