package task

import (
	"fmt"

	"github.com/sluice/sluice/internal/spec/record"
)

// Bad is a record that was set aside.
type Bad struct{ File, Place, Cause, Text string }

// setAside keeps the current record if cause allows it, and else returns why not.
func (f *feeder[I, K, V]) setAside(cause error) error {
	limit := f.config.MaxBad
	switch {
	case !record.IsBad(cause):
		return cause
	case limit <= 0:
		return fmt.Errorf("%w (a bad record; -max-bad N lets N through)", cause)
	case f.bad.Add(1) > limit:
		return fmt.Errorf("%w (one bad record more than -max-bad %d allows)", cause, limit)
	}
	f.Count(BadRecords, 1)
	place, text := f.reader.Last()
	if f.Keep == nil {
		f.Logger.Warn("bad record", "file", f.Path, "place", place, "cause", cause.Error(), "text", text)
		return nil
	}
	return f.Keep(Bad{f.HideWhole(f.Path), place, f.Hide(cause.Error()), f.HideWhole(text)})
}
