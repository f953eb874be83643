package mrtest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/jobdef"
	"github.com/sluice/sluice/mapreduce"
)

// amount is how far a way departs from the plainest, in one respect.
type amount int

const (
	plain  amount = iota
	fully         // a task for each record or key; values reversed; all values combined
	partly        // a few tasks; values shuffled; values combined in pairs at random
)

// way is one of the ways in which a cluster may run a job.
type way struct {
	maps, reducers, order, combine amount
	apart                          bool // reducers start a process of their own
	name, cause                    string
}

const (
	combinerCause = "the combiner changes the result. It must be associative, and the reducer must give the same for combined values as " +
		"for the values themselves. An average is not: combine a sum and a count, and divide in Reduce."
	commutativeCause = "the combiner depends on the order of values. It must be commutative: fold(a, b) must equal fold(b, a)."
	orderCause       = "the reducer depends on the order of values, which a cluster does not keep. " +
		"Add SortValues() to the job, or make the reducer indifferent to the order."
	mapperCause = "the mapper keeps state across records, or uses its task's number, and a cluster splits the input wherever it likes. " +
		"Emit what has to meet under one key, and do the work in Reduce."
	reducerCause = "the reducer keeps state across keys, and each reducer sees only some of them. " +
		"If the job needs them all, as a top N does, add Reducers(1); if it needs related keys together, PartitionBy."
	apartCause  = "the reducer needs what the mapper left in a shared value, and on a cluster it runs in another process. Emit it instead."
	repeatCause = "the job gives another result each time. Look for a clock, random numbers, the order of a Go map, or state that outlives a run; " +
		"inject what varies and bind a fixed one, or use mrtest.Once()."
)

// ways change one thing at a time, so that the first to differ names the cause.
var ways = []way{
	{combine: fully, name: "the combiner applied once", cause: combinerCause},
	{combine: partly, name: "the combiner applied repeatedly", cause: combinerCause},
	{order: fully, name: "values in reverse order", cause: orderCause},
	{order: partly, name: "values in random order", cause: orderCause},
	{order: fully, combine: fully, name: "the combiner applied to values in reverse order", cause: commutativeCause},
	{apart: true, name: "mappers and reducers in separate processes", cause: apartCause},
	{maps: fully, name: "a map task for each record", cause: mapperCause},
	{reducers: fully, name: "a reducer for each key", cause: reducerCause},
	{
		maps: partly, reducers: partly, order: partly, combine: partly,
		name:  "a few map tasks and reducers, and values shuffled and combined at random",
		cause: "state kept across records or keys, together with the order of values or the combiner.",
	},
}

// applies reports whether w differs, for j, from the ways before it.
func (w way) applies(j *jobdef.Job) bool {
	switch {
	case w.maps != plain:
		return true
	case j.Reducer == nil:
		return false
	case w.apart:
		return len(j.Share)+len(j.Statics) > 0
	case w.combine != plain:
		return j.Middle.Combines()
	case w.order != plain:
		return !j.SortValues
	}
	return j.Reducers == 0
}

// disagreement is a fault that mrtest found, as opposed to an error of the job.
type disagreement string

func (d disagreement) Error() string { return string(d) }

// repeats is enough to show the order of a small Go map, which is usually the same.
const repeats = 50

// check runs a job in every way, and returns the result of the plainest.
func check[I, K, V, K2, V2 any](t testing.TB, job *mapreduce.Job[I, K, V, K2, V2], s *settings) (result[K2, V2], error) {
	d, err := prepare(t, job, s, "")
	if err != nil {
		return result[K2, V2]{}, err
	}
	want, err := d.run(way{})
	if err != nil || s.once {
		return want, err
	}
	for _, w := range ways {
		if !w.applies(d.Job) {
			continue
		}
		got, err := d.run(w)
		if err == nil && d.same(want, got) {
			continue
		}
		for range repeats {
			if again, err := d.run(way{}); err == nil && !d.same(want, again) {
				return want, d.disagree(way{name: "nothing changed", cause: repeatCause}, want, again, nil)
			}
		}
		return want, d.disagree(w, want, got, err)
	}
	return want, nil
}

func (d *driver[K, V, K2, V2]) disagree(w way, want, got result[K2, V2], err error) error {
	second := listing(got.output)
	if err != nil {
		second = "\n    error: " + err.Error()
	}
	return disagreement(d.Hide(fmt.Sprintf(
		"job %s would give different results on a cluster.\nIn the plainest run:%s\nWith %s (seed %d):%s\nLikely cause: %s",
		d.Job.Name, listing(want.output), w.name, d.seed, second, w.cause) + d.firstDifference(want, got, err)))
}

const listed = 20

// firstDifference helps where the listings are cut short.
func (d *driver[K, V, K2, V2]) firstDifference(want, got result[K2, V2], err error) string {
	if err != nil || max(len(want.output), len(got.output)) <= listed {
		return ""
	}
	missing, extra := d.unmatched(want, got)
	return fmt.Sprintf("\nOnly in the first:%s\nOnly in the second:%s", listing(missing), listing(extra))
}

func listing[K, V any](pairs []mapreduce.Pair[K, V]) string {
	if len(pairs) == 0 {
		return "\n    (no records)"
	}
	var text strings.Builder
	for _, p := range pairs[:min(len(pairs), listed)] {
		fmt.Fprintf(&text, "\n    %+v\t%+v", p.Key, p.Value)
	}
	if len(pairs) > listed {
		fmt.Fprintf(&text, "\n    ... and %d more", len(pairs)-listed)
	}
	return text.String()
}
