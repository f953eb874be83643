package clustertest

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/testing/hadooptest"
	"github.com/sluice/sluice/internal/testing/testjob"
)

// tablesOf reads an output without a flow's records. It joins each folder's parts,
// since engines divide a map-only job between them differently.
func tablesOf(t *testing.T, h *hadooptest.Hadoop, dir string) map[string]string {
	files, tables := Read(t, h, dir), map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if joined, _, _ := strings.Cut(name, "part-"); !strings.HasPrefix(name, "_flow/") {
			tables[joined] += files[name]
		}
	}
	return tables
}

func TestAPartitionedFlowWithNamedOutputsOnYARN(t *testing.T) {
	h, p := onYARN(t, probe)
	in := Write(t, h, Folder(h), map[string]string{"dt=2027-01-01/a": "a\n!x\n", "dt=2027-01-02/hour=1/b": "b\n!y\n", "dt=2027-01-03/c": "bad\n"})
	ran, submitted := t.TempDir(), Folder(h)
	backfill := func(option string) (steps int) {
		args := []string{"nightly", "-input", in, "-partition", "dt=2027-01-01..2027-01-02", "-output"}
		p.Must(t, slices.Concat([]string{"run"}, args, []string{ran})...)
		o := p.Must(t, slices.Concat([]string{"submit"}, args, []string{submitted, option})...)
		same(t, tablesOf(t, h, ran), tablesOf(t, h, submitted))
		return strings.Count(o.Stderr, "succeeded")
	}
	assert.Equal(t, 4, backfill(localRunner))
	assert.Equal(t, "!y\t1\n", tablesOf(t, h, submitted)["audit/dt=2027-01-02/"])

	require.NoError(t, Storage(t, h).RemoveAll(t.Context(), in+"/dt=2027-01-02/hour=1"))
	Write(t, h, in, map[string]string{"dt=2027-01-02/hour=2/b": "b\ny\n"})
	assert.Equal(t, 2, backfill("-D="+uber))
	for name, text := range tablesOf(t, h, submitted) {
		assert.NotContains(t, text, "!y", name)
	}
}

func TestNamedOutputsUnderSubmit(t *testing.T) {
	h, p := onLocalRunner(t, probe)
	in := Write(t, h, t.TempDir(), map[string]string{"dt=1/a": "a\n!x\nbad\n", "dt=2/b": "b\n"})
	for _, args := range [][]string{{"-partition", "dt=1"}, {"-dt", "all"}} {
		agree(t, h, p, t.TempDir()+"/out", append([]string{"sift", "-input", in, "-max-bad", "1"}, args...))
	}
	log, err := h.Command(t, "jar", h.StreamingJar, "-D", "mapreduce.job.reduces=1", "-lazyOutput", "-input", in+"/dt=1", "-output", p.Dir+"/typed",
		"-mapper", p.Path+" map sift -partition dt=1 -max-bad 1", "-reducer", p.Path+" reduce sift -partition dt=1").CombinedOutput()
	require.NoError(t, err, "%s", log)
	typed := Read(t, h, p.Dir+"/typed")
	assert.Equal(t, "1 a\t1\n", typed["sift/part-00000"])
	assert.Contains(t, slices.Collect(maps.Values(typed)), "\"!x\"\n")

	out := t.TempDir() + "/out"
	p.Must(t, "submit", "sift", "-input", t.TempDir(), "-dt", "none", "-output", out)
	assert.ElementsMatch(t, []string{"_SUCCESS", "rejects", "sift"}, names(t, h, out))
}

func TestHeavyNamedOutputsOnStorageThatOnlyHadoopCanOpen(t *testing.T) {
	testjob.Heavy(t)
	h, p, viaWeb := besideHDFS(t, probe)
	in := Write(t, h, Folder(h), map[string]string{"dt=1/a": "a\n!x\nbad\n", "dt=2/b": "b\n"})
	out, args := Folder(h), []string{"sift", "-partition", "dt=1", "-max-bad", "1"}
	Write(t, h, out, map[string]string{"rejects/dt=1/_SUCCESS": "", "rejects/dt=1/stale": "old\n"})
	p.Must(t, slices.Concat([]string{"submit"}, args, []string{"-input", viaWeb(in), "-output", viaWeb(out), localRunner})...)
	want, got := byRun(t, h, p, append(args, "-input", in)...).Files, Read(t, h, out)
	same(t, slices.Sorted(maps.Keys(want)), slices.Sorted(maps.Keys(got)))
	maps.DeleteFunc(want, func(name, text string) bool { return got[name] == text || strings.Contains(name, "_bad") })
	assert.Empty(t, want)
}
