package clustertest

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSubmitSamplesAndNamesAHeavyKey(t *testing.T) {
	h, p := onLocalRunner(t, "examples/wordcount")
	var text strings.Builder
	for i := range 100_000 {
		fmt.Fprintf(&text, "hot a%09d b%09[1]d c%09[1]d\n", i)
	}
	in, dir := Write(t, h, t.TempDir(), map[string]string{"a": text.String(), "b.gz": text.String()[:1<<16]}), t.TempDir()
	o := agree(t, h, p, dir+"/out", []string{"-input", in, "-sample", "10%", "-reducers", "2"}, splitsOf(1<<20), "-cpuprofile", dir+"/cpu.gz")
	assert.Contains(t, o.Stderr, "the key `hot` has about 2")
	assert.Contains(t, o.Stderr, "the result of a sample of 10%")
	assert.Equal(t, "hot", o.Report.Keys[0].Key)
	assert.Equal(t, "reduce", o.Report.Tasks[len(o.Report.Tasks)-1].Phase)
	assert.Contains(t, Read(t, h, dir)["cpu.gz"], "nanoseconds")
}

func TestSubmitHoldsAllTasksToAShareOfBadRecords(t *testing.T) {
	h, p := onLocalRunner(t, probe)
	in := Write(t, h, t.TempDir(), map[string]string{"a.csv": noteRows(t, 396), "b.csv": noteRows(t, 0) + strings.Repeat("many,x,y\n", 4)})
	args, out := []string{"submit", "notes", "-input", in, splitsOf(3000), "-output"}, t.TempDir()+"/out"
	assert.Contains(t, p.Try(t, slices.Concat(args, []string{out, "-max-bad", "0.99%"})...).Stderr, "4 of the job's 400 records are bad")
	require.NoDirExists(t, out)
	assert.EqualValues(t, 396, p.Must(t, slices.Concat(args, []string{out, "-max-bad", "1%"})...).Report.Emits)
}
