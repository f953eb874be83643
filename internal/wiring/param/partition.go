package param

import (
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/sluice/sluice/internal/spec/usage"
)

// Partition is the part of the data that a run owns, spelt as its folders are:
// "dt=2027-01-03". It is empty in a run that has none.
type Partition string

// Name is what stands before the =.
func (p Partition) Name() string { name, _, _ := strings.Cut(string(p), "="); return name }

// Value is what stands after it.
func (p Partition) Value() string { _, value, _ := strings.Cut(string(p), "="); return value }

// Fills reports whether p gives the value of a parameter.
func (p Partition) Fills(name string) bool { return p != "" && strings.EqualFold(p.Name(), name) }

// IsLevel reports whether a folder's name is that of p, or of another of its values.
func (p Partition) IsLevel(folder string) bool {
	return p != "" && strings.HasPrefix(folder, p.Name()+"=")
}

// plainValue needs no escape in a folder's name or a glob.
var plainValue = regexp.MustCompile(`^[\pL\pN_.+-]+$`)

const maxDays = 40_000

// Partitions reads NAME=VALUE, or NAME=FIRST..LAST for a range of dates. For no text
// it gives one empty Partition.
func Partitions(text string) (all []Partition, _ error) {
	p := Partition(text)
	if p != "" && (!plainName.MatchString(p.Name()) || !plainValue.MatchString(p.Value()) || utf8.RuneCountInString(p.Value()) > 128) {
		return nil, usage.Errorf("-partition %q: want NAME=VALUE, such as dt=2027-01-03, in letters, digits and _ . + -", text)
	}
	from, to, isRange := strings.Cut(p.Value(), "..")
	if !isRange {
		return []Partition{p}, nil
	}
	for _, layout := range []string{time.DateOnly, "20060102"} {
		day, err1 := time.Parse(layout, from)
		last, err2 := time.Parse(layout, to)
		for ; err1 == nil && err2 == nil && !day.After(last) && len(all) <= maxDays; day = day.AddDate(0, 0, 1) {
			all = append(all, Partition(p.Name()+"="+day.Format(layout)))
		}
	}
	if len(all) == 0 || len(all) > maxDays {
		return nil, usage.Errorf("-partition %q: a range goes from one date to a later one, such as dt=2027-01-01..2027-01-07, over at most %d days", text, maxDays)
	}
	return all, nil
}

// OnePartition is [Partitions] where a range will not do.
func OnePartition(text string) (Partition, error) {
	if _, err := Partitions(text); err != nil || !strings.Contains(text, "..") {
		return Partition(text), err
	}
	return "", usage.Errorf("-partition %q: only run and submit take a range; name one day", text)
}
