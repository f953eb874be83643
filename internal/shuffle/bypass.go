package shuffle

import "hash/maphash"

// While keys hardly repeat a table gains nothing, so records go straight to the sorter.

const (
	// cacheSort is the size past which a sorter gets slower than a wider merge.
	cacheSort = 16 << 20
	// trialKeys is how many keys it takes to judge that they hardly repeat.
	trialKeys = 1 << 18
)

// bypass starts to count keys afresh.
func (o *runWriter) bypass() { o.bypassed = &distinct{seed: maphash.MakeSeed()} }

// addToSorter takes the first n records of the queue, and reports whether the sorter is full.
func (o *runWriter) addToSorter(n int) (full bool) {
	in := o.queue
	values := in.stored(n)
	for i := range n {
		key, size := in.keys.At(i), in.size
		if size < 0 {
			size = in.ends[i+1] - in.ends[i]
		}
		o.bypassed.add(key)
		o.sorter.Add(key, values[:size])
		values = values[size:]
	}
	return o.sorter.Size() > min(o.budget(), o.flushSize(cacheSort))
}

// flushBypassed writes the sorter's records, and goes back to the table if each
// key has come more than so many times.
func (o *runWriter) flushBypassed(times float64) error {
	if o.bypassed.repeats() > times {
		o.bypassed, o.keysRepeat = nil, true
	}
	return o.flushSorter(o.bypassed != nil)
}
