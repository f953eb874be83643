package mrtest

import (
	"math/rand/v2"
	"slices"

	"github.com/sluice/sluice/internal/jobdef/compare"
)

// variation is how far a scenario departs from the plainest, in one respect.
type variation int

const (
	plain    variation = iota
	fully              // a task for each record or key; values reversed; all values combined
	randomly           // a few tasks; values shuffled; values combined in pairs at random
)

// scenario is one of the ways in which a cluster may run a job.
type scenario struct {
	name  string
	cause compare.Cause

	maps, reducers, order, combine variation
	// round tells apart the scenarios that differ only in their random choices.
	round int

	apart    bool // reducers start a process of their own
	retried  bool // each task runs twice, and the second attempt counts
	together bool // tasks run at once
	twins    bool // with together: each beside a copy of itself, which touches all that it does

	copies       int // how many times over the mappers get the input, if more than once
	keyCopies    int // how many times over the reducer gets its keys
	batchSize    int // the most records in a call of Lookup, unless 0
	stopAfterMap bool

	first     bool // the one run that logs, writes its output, and uses the test's first fakes
	reference bool // others will be compared with it
}

// singleChanges change one thing at a time, so that the first to differ names the cause.
var singleChanges = []scenario{
	{combine: fully, name: "the combiner applied once", cause: compare.Combiner},
	{combine: randomly, name: "the combiner applied repeatedly", cause: compare.Combiner},
	{order: fully, name: "values in reverse order", cause: compare.ValueOrder},
	{order: randomly, name: "values in random order", cause: compare.ValueOrder},
	{order: fully, combine: fully, name: "the combiner applied to values in reverse order", cause: compare.CombinerOrder},
	{apart: true, name: "mappers and reducers in separate processes", cause: compare.Processes},
	{maps: fully, name: "a map task for each record", cause: compare.Splits},
	{reducers: fully, name: "a reducer for each key", cause: compare.Reducers},
	{retried: true, name: "each task run twice, as after a failure", cause: compare.Retries},
}

// mixed changes everything at once. If it differs, its parts are tried for the cause.
var (
	mixed = scenario{
		maps: randomly, reducers: randomly, order: randomly, combine: randomly,
		name: "the input split at random, and values shuffled and combined at random", cause: compare.Several,
	}
	partsOfMixed = []scenario{
		{maps: randomly, name: "the input split at random", cause: compare.Splits},
		{reducers: randomly, name: "a few reducers", cause: compare.Reducers},
		{order: randomly, name: "values in random order", cause: compare.ValueOrder},
		{combine: randomly, name: "the combiner applied repeatedly", cause: compare.Combiner},
	}
)

var (
	unchanged    = scenario{name: "nothing changed", cause: compare.Chance}
	smallBatches = scenario{batchSize: 1, name: "a batch for each record", cause: compare.Batches}
	concurrent   = scenario{together: true, maps: randomly, reducers: randomly, name: "tasks that run at once", cause: compare.Race}
)

// applies reports whether s differs, for the driver's job, from the scenarios before it.
func (d *driver) applies(s scenario) bool {
	switch j := d.Job; {
	case s.maps != plain, s.retried:
		return true
	case j.Reducer == nil:
		return false
	case s.apart:
		return len(j.Share)+len(j.Statics) > 0
	case s.combine != plain:
		return j.Middle.Combines()
	case s.order != plain:
		return !j.SortValues
	default:
		return j.Reducers == 0
	}
}

// Each choice has a generator of its own, so that a part of a scenario repeats its choices.
const (
	forOrder = iota
	forCombine
	forReducers
	forCuts // and above, by source
)

func (c *cluster) random(choice int) *rand.Rand {
	return rand.New(rand.NewPCG(c.seed, uint64(c.round)<<32|uint64(choice)))
}

// chooseCuts takes one to three of the places where an input can be cut. Of a short
// input, every other round takes the next place alone, so that each is tried.
func (c *cluster) chooseCuts(cuts []int, source int) []int {
	if n := c.round / 2; c.round%2 == 1 && n < len(cuts) && len(cuts) <= maxRounds/2 {
		return []int{cuts[n]}
	}
	random := c.random(forCuts + source)
	random.Shuffle(len(cuts), func(i, j int) { cuts[i], cuts[j] = cuts[j], cuts[i] })
	return slices.Sorted(slices.Values(cuts[:min(len(cuts), 1+random.IntN(3))]))
}
