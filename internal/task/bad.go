package task

import (
	"fmt"

	"github.com/sluice/sluice/internal/spec/record"
)

// Bad is a record that was set aside.
type Bad struct {
	File, Place, Cause, Text string
	// Name is the path, below a folder, at which it would be read like File.
	Name string
	// Head and Tail are what its format needs before and after the records.
	Head, Tail string
}

// framer is a reader of text that has more than records, such as a header.
type framer interface{ Frame() (head, tail string) }

// setAside keeps the current record if cause allows it, and else returns why not.
func (f *feeder[I, K, V]) setAside(cause error) error {
	limit := f.config.MaxBad
	switch {
	case !record.IsBad(cause):
		return cause
	case limit <= 0:
		return fmt.Errorf("%w (a bad record; -max-bad N lets N through)", cause)
	case f.bad.Add(1) <= limit:
	case f.config.MaxBadShare > 0:
		return fmt.Errorf("%w (with %d bad records, an input of this size cannot meet -max-bad %s)", cause, limit+1, Percent(f.config.MaxBadShare))
	default:
		return fmt.Errorf("%w (one bad record more than -max-bad %d allows)", cause, limit)
	}
	f.Count(BadRecords, 1)
	place, text := f.reader.Last()
	if f.Keep == nil {
		f.Logger.Warn("bad record", "file", f.Path, "place", place, "cause", cause.Error(), "text", text)
		return nil
	}
	b := Bad{File: f.HideWhole(f.Path), Place: place, Cause: f.Hide(cause.Error()), Text: f.HideWhole(text), Name: f.HideWhole(f.File)}
	if f.framer != nil {
		head, tail := f.framer.Frame()
		b.Head, b.Tail = f.HideWhole(head), f.HideWhole(tail)
	}
	return f.Keep(b)
}

// TooBad is the error of a job whose tasks together set too many records aside.
// A share of 0 is no limit.
func TooBad(counters map[string]int64, count int64, share float64) error {
	switch bad, all := counters[BadRecords], counters[InputRecords]; {
	case bad > count:
		return fmt.Errorf("the job has at least %d bad records, more than -max-bad %d allows", bad, count)
	case share > 0 && float64(bad)/float64(all) > share: // a product could round an exact share down
		return fmt.Errorf("%d of the job's %d records are bad, more than -max-bad %s allows", bad, all, Percent(share))
	}
	return nil
}

// Percent spells a share as a flag takes it.
func Percent(share float64) string { return fmt.Sprintf("%.10g%%", 100*share) }
