// Package wire writes and reads the lines that pass from map to reduce.
package wire

import "strings"

// Layout is the shape of a job's wire lines: [route TAB] key TAB [source]value.
type Layout struct {
	// Routed lines start with a field that Hadoop hashes to the chosen reducer.
	Routed bool
	// Sourced values start with a letter for their source.
	Sourced bool
	// Sorted lines are sorted whole, not by key alone.
	Sorted bool
}

// KeyFields is how many fields of a line Hadoop must sort by. Where that is
// more than one, it must partition by the first alone, and the line is ASCII.
func (l Layout) KeyFields() int {
	n := 1
	if l.Routed {
		n++
	}
	if l.Sorted {
		n++
	}
	return n
}

// ASCII reports whether bytes past ASCII are escaped.
func (l Layout) ASCII() bool { return l.KeyFields() > 1 }

// SortKey is the part of a line that Hadoop sorts by.
func (l Layout) SortKey(line string) string {
	end := -1
	for range l.KeyFields() {
		n := strings.IndexByte(line[end+1:], '\t')
		if n < 0 {
			return line
		}
		end += n + 1
	}
	return line[:end]
}
