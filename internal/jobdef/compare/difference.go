package compare

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/sluice/sluice/internal/jobdef"
)

// Cause says why two runs may differ, and what to do about it.
type Cause string

// Each cause goes with the one thing that was changed between the runs.
const (
	Combiner Cause = "the combiner changes the result. It must be associative, and the reducer must give the same for combined values as " +
		"for the values themselves. For a count, add the values up. For an average, combine a sum and a count, and divide in Reduce."
	Fold Cause = "the function given to Aggregate depends on the order of values, or on how they are grouped. Either argument may be a fold already. " +
		"Add counts rather than 1, break ties, and do not round; for an average, fold a sum and a count."
	CombinerOrder Cause = "the combiner depends on the order of values. It must be commutative: fold(a, b) must equal fold(b, a)."
	ValueOrder    Cause = "the reducer depends on the order of values, which a cluster does not keep. " +
		"Add SortValues() to the job, or make the reducer indifferent to the order."
	RowOrder Cause = "the reducer depends on the order of a key's rows, which a cluster does not keep. " +
		"Choose among them by comparing their fields, or use Join, which takes SortValues()."
	Splits Cause = "the mapper keeps state across records, or uses its task's number, and a cluster splits the input wherever it likes. " +
		"Emit what has to meet under one key, and do the work in Reduce. If the mapper only gathers records, emit the rest in Flush."
	Batches Cause = "an answer of Lookup depends on the rest of its batch, or on another call. " +
		"Give the answers in the order of the records, in a new slice each time."
	LookupRace Cause = "several calls of Lookup run at once in one task, and change something that they share, such as a cache that was bound with Wire. " +
		"Guard it with a lock, or change it only in Map."
	MissingSide Cause = "the reducer of an OuterJoin uses a side of a row that may be nil. Check Left and Right first, or use InnerJoin."
	Reducers    Cause = "the reducer keeps state across keys, and each reducer sees only some of them. " +
		"If the job needs them all, as a top N does, add Reducers(1); if it needs related keys together, PartitionBy."
	Processes Cause = "the reducer needs what the mapper left in a shared value, and on a cluster it runs in another process. Emit it instead."
	Retries   Cause = "a task has a side effect, or uses its attempt's number, and a cluster may run any task twice. " +
		"Make the effect safe to repeat, such as a write under a fixed key, or emit it as a record."
	Race Cause = "tasks that run at once change a shared value, as append to a shared slice or a cache in a shared map does. " +
		"Copy it, bind it with Wire so that each task has its own, or guard it with a lock."
	FunctionRace Cause = "the function given to Combine, PartitionBy or OutputBy changes something outside itself, such as a scratch buffer, " +
		"and tasks call it at the same time. Use local variables."
	LongTask Cause = "the worker acts differently once its task has seen many records: " +
		"look for a batch that is not emptied after it is sent, or a count that is used as a cap."
	Chance Cause = "the job gives another result each time. Look for a clock, random numbers, the order of a Go map, or state that outlives a run; " +
		"inject what varies and bind a fixed one."
	Several Cause = "state kept across records or keys, together with the order of values or the combiner."
)

// In words the cause for the shape of j, whose cure may be another.
func (c Cause) In(j *jobdef.Job) Cause {
	switch {
	case j.Folds && (c == Combiner || c == CombinerOrder || c == ValueOrder):
		return Fold
	case j.Regroup != nil && c == ValueOrder:
		return RowOrder
	default:
		return c
	}
}

// Difference is two runs of a job that disagree.
type Difference struct {
	Job string
	// First and Second head the two results, as "In the plainest run" does.
	First, Second string
	Want, Got     []Record
	// Missing and Extra come from [Unmatched]. They are shown if the results are too long to be.
	Missing, Extra []Record
	Err            error // of the second run, in place of Got
	Cause          Cause
}

func (d Difference) Error() string {
	second, rest := Listing(d.Got), ""
	if d.Err != nil {
		second = "\n    error: " + d.Err.Error()
	} else if max(len(d.Want), len(d.Got)) > listed {
		rest = fmt.Sprintf("\nOnly in the first:%s\nOnly in the second:%s", Listing(d.Missing), Listing(d.Extra))
	}
	return fmt.Sprintf("job %s would give different results on a cluster.\n%s:%s\n%s:%s\nLikely cause: %s%s",
		d.Job, d.First, Listing(d.Want), d.Second, second, d.Cause, rest)
}

const listed = 20

// Listing shows the first records, each on a new, indented line.
func Listing(records []Record) string {
	if len(records) == 0 {
		return "\n    (no records)"
	}
	var text strings.Builder
	for _, r := range records[:min(len(records), listed)] {
		v := reflect.Indirect(reflect.ValueOf(r.Value))
		if v.Kind() == reflect.Struct && strings.HasPrefix(v.Type().Name(), "Pair[") && v.NumField() == 2 {
			fmt.Fprintf(&text, "\n    %+v\t%+v", v.Field(0), v.Field(1))
		} else {
			fmt.Fprintf(&text, "\n    %+v", v)
		}
	}
	if len(records) > listed {
		fmt.Fprintf(&text, "\n    ... and %d more", len(records)-listed)
	}
	return text.String()
}
