// Package compare decides whether two runs of a job gave the same result, and words
// the likely cause if not. Job binaries link it, so it uses only the standard library.
package compare

import (
	"slices"
	"strings"
)

// Record is one record of a result.
type Record struct {
	// Value is the record, or a pointer to it. A string is compared as text in
	// which numbers may have been rounded.
	Value any
	// ID is the same only for identical records, and sorts similar ones together.
	ID string
	// Terms, which may be nil, is what the record was computed from.
	Terms *Terms
}

// Lines makes records of lines of text.
func Lines(lines []string) []Record {
	records := make([]Record, len(lines))
	for i, line := range lines {
		records[i] = Record{Value: line, ID: line}
	}
	return records
}

// Unmatched gives the records that only one of two results has, in whatever order
// and but for the rounding that the terms of want allow. It also pairs those that
// equal accepts, if that is not nil. After the first few, it may list too many.
func Unmatched(want, got []Record, equal func(want, got any) bool) (missing, extra []Record) {
	if slices.EqualFunc(want, got, func(a, b Record) bool { return a.ID == b.ID }) {
		return nil, nil
	}
	missing, extra = withoutIdentical(want, got)
	misses := 0
	missing = slices.DeleteFunc(missing, func(a Record) bool {
		if misses > listed {
			return false // enough to show, and matching the rest would be quadratic
		}
		i := slices.IndexFunc(extra, func(b Record) bool {
			return Rounded(a.Value, b.Value, a.Terms) || equal != nil && equal(a.Value, b.Value)
		})
		if i < 0 {
			misses++
			return false
		}
		copy(extra[1:], extra[:i]) // i is small
		extra = extra[1:]
		return true
	})
	return missing, extra
}

// withoutIdentical drops the records that both have, and sorts the rest so that
// near ones meet early.
func withoutIdentical(a, b []Record) (onlyA, onlyB []Record) {
	byID := func(x, y Record) int { return strings.Compare(x.ID, y.ID) }
	a, b = slices.Clone(a), slices.Clone(b)
	slices.SortFunc(a, byID)
	slices.SortFunc(b, byID)
	for len(a)+len(b) > 0 {
		switch {
		case len(b) == 0 || len(a) > 0 && a[0].ID < b[0].ID:
			onlyA, a = append(onlyA, a[0]), a[1:]
		case len(a) == 0 || b[0].ID < a[0].ID:
			onlyB, b = append(onlyB, b[0]), b[1:]
		default:
			a, b = a[1:], b[1:]
		}
	}
	return onlyA, onlyB
}
