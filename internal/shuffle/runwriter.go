package shuffle

import (
	"fmt"
	"sync/atomic"

	"github.com/sluice/sluice/internal/shuffle/run"
	"github.com/sluice/sluice/internal/shuffle/spool"
)

// A runWriter turns what a collector flushes into runs.
type runWriter struct {
	queue      *queue
	share      *atomic.Int64 // the memory of each collector
	source     int
	partitions int
	partition  func(key []byte) int // nil if there is one
	sorter     run.Sorter
	spool      *spool.Spool
	writer     *run.Writer
	index      *run.Index
	runs       int

	bypassed   *distinct // counts keys while records skip the table; otherwise nil
	keysRepeat bool      // whether skipping the table was given up, since keys did repeat
}

// budget shrinks when more collectors are made.
func (o *runWriter) budget() int { return int(o.share.Load()) }

// flushSize returns how large a store should get that is fastest at the given
// size. Many runs or partitions make it larger, to keep the merges narrow.
func (o *runWriter) flushSize(size int) int {
	return int(min(max(int64(size)*int64(1+o.runs/64), 2*piece*int64(o.partitions)), maxBudget))
}

// sort orders the sorter's entries by partition and key.
func (o *runWriter) sort() (err error) {
	if o.partition == nil {
		o.sorter.Sort(nil)
		return nil
	}
	var current []byte
	defer func() {
		if v := recover(); v != nil {
			err = o.queue.panicError("the partitioner", current, v)
		}
	}()
	o.sorter.Sort(func(key []byte) int {
		current = key
		p := o.partition(key)
		if p < 0 || p >= o.partitions {
			panic(fmt.Errorf("there is no partition %d among %d", p, o.partitions))
		}
		return p
	})
	return nil
}

// endRun ends the run being written, unless writing it failed.
func (o *runWriter) endRun(err error) error {
	if err != nil {
		return err
	}
	o.runs++
	return o.index.Add(o.writer, o.source)
}

// flushSorter makes a run of the sorter's entries. It keeps the sorter's memory
// if that will be used again, and leaves room for a smaller budget.
func (o *runWriter) flushSorter(again bool) error {
	defer o.sorter.Reset()
	if !again || o.sorter.Size() > o.budget()/2 {
		defer o.sorter.Free()
	}
	if o.sorter.Len() == 0 {
		return nil
	}
	if err := o.sort(); err != nil {
		return err
	}
	return o.endRun(o.sorter.Each(o.writer.Add))
}
