package clustertest

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/testing/testjob"
)

// column gives one numeric field of a step's output, by the fields before it.
func column(t *testing.T, parts map[string]string, field int) map[string]float64 {
	values := map[string]float64{}
	for _, text := range parts {
		for line := range strings.Lines(text) {
			fields := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
			value, err := strconv.ParseFloat(fields[field], 64)
			require.NoError(t, err)
			values[strings.Join(fields[:field], "\t")] = value
		}
	}
	return values
}

func TestTfidfOnBothEngines(t *testing.T) {
	h, p := onYARN(t, "examples/tfidf")
	texts := map[string]string{"a.txt": prose(90), "sub/b.txt": prose(40), "c.txt": "the gate\n", "empty.txt": ""}
	want, holders := map[string]float64{}, map[string]map[string]bool{}
	for name, text := range texts {
		for _, word := range strings.Fields(text) {
			if holders[word] == nil {
				holders[word] = map[string]bool{}
			}
			holders[word][name] = true
		}
	}
	for name, text := range texts {
		words := strings.Fields(text)
		for _, word := range words {
			want[name+"\t"+word] += math.Log(float64(len(texts))/float64(len(holders[word]))) / float64(len(words))
		}
	}
	in := Write(t, h, Folder(h), texts)
	for verb, out := range map[string]string{"run": t.TempDir(), "submit": Folder(h)} {
		args := []string{verb, "-input", in, "-output", out}
		if verb == "submit" {
			args = append(args, "-D", "mapreduce.job.ubertask.enable=true") // one container a job, to save time
		}
		p.Must(t, args...)
		assert.Empty(t, cmp.Diff(want, column(t, Read(t, h, out+"/scores"), 2), cmpopts.EquateApprox(1e-9, 0)), verb)
		assert.Equal(t, 4, strings.Count(p.Must(t, args...).Stderr, "up to date"), verb)
	}
}

// flaky is a shell script for BASH_ENV. Hadoop starts each container with bash,
// and this kills the first reduce attempt of a round before it starts.
const flaky = `case "$BASH_EXECUTION_STRING" in *YarnChild*_r_000000_0*) mkdir %s 2>/dev/null && kill -9 $$;; esac`

func TestHeavyPageRankOnYARNWithAKilledAttempt(t *testing.T) {
	testjob.Heavy(t)
	h, p := onYARN(t, "examples/cookbook")
	dir := t.TempDir()
	script, mark := filepath.Join(dir, "flaky.sh"), filepath.Join(dir, "killed")
	require.NoError(t, os.WriteFile(script, fmt.Appendf(nil, flaky, mark), 0o666))
	in := Write(t, h, Folder(h), map[string]string{"links": "a b c\nb c\nc a\nd c a\ne a b\n"})
	args := []string{"pagerank", "-input", in, "-tolerance", "0.5", "-output"}
	local, cluster := t.TempDir(), Folder(h)
	want := p.Must(t, append(append([]string{"run"}, args...), local)...)
	require.Contains(t, want.Stderr, "succeeded, round 2,")
	got := p.Must(t, append(append([]string{"submit"}, args...), cluster, "-D", "mapreduce.reduce.env=BASH_ENV="+script)...)
	assert.DirExists(t, mark)
	assert.Equal(t, want.Report.Counters, got.Report.Counters)
	assert.Empty(t, cmp.Diff(column(t, Read(t, h, local+"/ranks"), 1), column(t, Read(t, h, cluster+"/ranks"), 1), cmpopts.EquateApprox(1e-9, 0)))
}
