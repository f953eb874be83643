package chaostest

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	first = flag.Uint64("first", 0, "the first `SEED`")
	seeds = flag.Uint64("seeds", 300, "how many seeds to try")
)

func TestEveryRunIsRightOrLosesNothing(t *testing.T) {
	for seed := *first; seed < *first+*seeds; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, seed)
			if w.newInput(); !oneIn(w.Rand, 4) {
				w.mustRun()
				w.newInput()
			}
			for range 1 + w.IntN(2) {
				w.faultyRun()
			}
			w.mustRun()
		})
	}
}

// start runs the program in a process of its own.
func (w *world) start(ctx context.Context, p *process, overwrite bool, call func() error) (bad int64, err error) {
	p.store = w.store
	opts := w.options(p)
	opts.Output, opts.Overwrite, opts.ReplaceFolders = w.output(), overwrite && !w.ReplaceFolders, w.ReplaceFolders
	opts.AllowEmpty = true // some inputs are
	if call == nil {
		call = func() error { return p.call(func() error { return nil }) }
	}
	bad, err = w.run(ctx, w.root+"/in", opts, call)
	if calls := p.exit(); err == nil && calls > w.calls/2 {
		w.calls = calls
	}
	w.freeLeases()
	return bad, err
}

// after is the result that a run on in must make of the old one.
func (w *world) after(old []string, in input) []string {
	want := w.want(in)
	if w.ReplaceFolders {
		want = append(want, dropped(old, want)...)
	}
	return slices.Sorted(slices.Values(want))
}

// dropped gives the old lines of the folders in which want has none.
func dropped(old, want []string) []string {
	written := map[string]bool{". ": true}
	for _, line := range want {
		written[line[:2]] = true
	}
	return slices.DeleteFunc(slices.Clone(old), func(line string) bool { return written[line[:2]] })
}

func isOneOf(got []string, allowed [][]string) bool {
	return slices.ContainsFunc(allowed, func(want []string) bool { return slices.Equal(got, want) })
}

// mustRun makes a run with no fault, which must succeed and clean up.
func (w *world) mustRun() {
	var old []string
	if w.ReplaceFolders {
		old, _ = w.read()
	}
	bad, err := w.start(w.Context(), &process{fault: noFault}, true, nil)
	require.NoError(w, err)
	got, err := w.read()
	require.NoError(w, err)
	require.Equal(w, w.after(old, w.in), got)
	assert.Equal(w, w.in.bad(), bad, "bad records counted")

	files, kept := w.files(w.root), 0
	assert.Contains(w, files, "out/_SUCCESS")
	for name, text := range files {
		if strings.HasPrefix(name, "out/_bad/") || strings.HasPrefix(name, "out/first/_bad/") {
			kept += strings.Count(text, "\n")
		}
		// What a step failed to clean up stays until that step runs again.
		assert.False(w, strings.Contains(name, ".sluice") && !w.Flow, "litter: %s", name)
	}
	if !w.ReplaceFolders { // which keeps those of earlier runs too
		assert.EqualValues(w, bad, kept, "bad records kept")
	}
}

// faultyRun makes a run that meets one fault, and judges what it leaves.
func (w *world) faultyRun() {
	ctx, stop := context.WithCancel(w.Context())
	defer stop()
	p := &process{fault: pick(w.Rand, failure, lostReply, outage, kill, kill, cancel, inputChange, inputChange), at: 1 + w.IntN(w.calls)}
	if oneIn(w.Rand, 3) {
		p.at = max(1, w.calls-w.IntN(50)) // the commit is a small share of the calls
	}
	before, result := w.in, w.output()+w.result()
	switch p.fault {
	case cancel:
		p.act = stop
	case inputChange:
		p.act = w.plannedChange()
	default:
	}
	old, _ := w.read()
	oldFiles := w.files(result)
	overwrite := !w.Flow || oneIn(w.Rand, 2)
	_, err := w.start(ctx, p, overwrite, nil)
	w.Logf("%s at call %d of %d: %v", p.fault, p.at, p.calls, err)

	var allowed [][]string
	for _, in := range []input{before, w.in} {
		if want := w.after(old, in); overwrite || len(dropped(old, want)) == 0 {
			allowed = append(allowed, want)
		}
	}
	got, readErr := w.read()
	if err == nil {
		require.NoError(w, readErr)
		require.True(w, isOneOf(got, allowed), "the run succeeded with\n%q\nand not with one of\n%q", got, allowed)
		require.Contains(w, w.files(w.output()), "_SUCCESS")
		return
	}
	untouched := maps.Equal(oldFiles, w.files(result))
	if untouched && (readErr == nil || !strings.Contains(readErr.Error(), "unfinished")) {
		return
	}
	if readErr != nil {
		left := w.files(w.output())
		_, looksWhole := left["_SUCCESS"]
		w.finishCommit(overwrite)
		if looksWhole && !untouched { // then all that was left to do was to remove the journal
			require.Equal(w, w.files(w.output()), left, "_SUCCESS beside a mix: %v", readErr)
		}
		got, readErr = w.read()
		require.NoError(w, readErr, "the next run did not finish the commit")
	}
	// The fault may have come after the commit.
	require.True(w, isOneOf(got, append(allowed, old)), "the failed run left\n%q\nand neither the old\n%q\nnor one of\n%q", got, old, allowed)
}

// finishCommit makes a run that gets no further than its first record. A flow's
// last step is not reached in that way, so there the run is whole.
func (w *world) finishCommit(overwrite bool) {
	if oneIn(w.Rand, 2) { // one that tried before was killed too
		_, _ = w.start(w.Context(), &process{fault: kill, at: 1 + w.IntN(60)}, overwrite, nil)
	}
	if w.Flow {
		_, _ = w.start(w.Context(), &process{fault: noFault}, overwrite, nil) // it may refuse to drop a folder
		return
	}
	_, err := w.start(w.Context(), &process{fault: noFault}, true, func() error { return errInjected })
	require.ErrorIs(w, err, errInjected)
}

// plannedChange gives a function that rewrites one input file, or adds to it.
func (w *world) plannedChange() func() {
	name, changed := pick(w.Rand, slices.Sorted(maps.Keys(w.in))...), maps.Clone(w.in)
	if oneIn(w.Rand, 2) {
		changed[name] = slices.Concat(changed[name], w.records())
	} else {
		changed[name] = append([]pair{{Key: "d1-1", Value: 320}}, w.records()...)
	}
	return func() {
		assert.NoError(w, w.writeInput(name, changed[name]))
		w.in = changed
	}
}
