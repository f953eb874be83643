package binarytest

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/testing/testjob"
)

// emits is a script of count records, with keys that are hard to sort and to hash.
func emits(count int) string {
	var script strings.Builder
	r := rand.New(rand.NewPCG(3, 4))
	text := func() (s string) {
		for range r.IntN(4) {
			s += []string{"a", "b", "\t", "\x01", "\xe9", "é", "\n", " "}[r.IntN(8)]
		}
		return s
	}
	for range count {
		fmt.Fprintf(&script, "emit %q %q\n", text(), text())
	}
	return script.String()
}

func TestRecordsCrossHadoopInBundles(t *testing.T) {
	const records = 90_000
	dir := testjob.Write(t, files{"in": emits(records)})
	for job, settings := range map[string][]string{"script": nil, "ordered": sortedValues} {
		t.Run(job, func(t *testing.T) {
			t.Parallel()
			p := build(t, probe)
			j := jar{job: job, input: dir, flags: "-memory 1M", reducers: 3, settings: append(slices.Clip(settings), "fs.local.block.size=1000000")}
			got, log, err := j.run(t, p)
			require.NoError(t, err, log)
			assert.Empty(t, cmp.Diff(byRun(t, p, job, "-input", dir, "-reducers", "3"), got))
			counts := regexp.MustCompile(`Map output records=(\d+)`).FindAllStringSubmatch(log, -1)
			lines, err := strconv.Atoi(counts[len(counts)-1][1])
			require.NoError(t, err)
			assert.Less(t, lines, records/100)
		})
	}
}

func TestOtherProgramsSeeNoBundles(t *testing.T) {
	const script = `emit "ax" "1"` + "\n" + `emit "ax" "1"` + "\n" + `emit "by" "2"` + "\n"
	namesake := filepath.Join(t.TempDir(), filepath.Base(build(t, probe).Path))
	require.NoError(t, os.WriteFile(namesake, []byte("#!/bin/sh\nexec cat\n"), 0o777))
	tests := []struct {
		name string
		jar
		in   string
		want []string // the parts
	}{
		{"as the reducer under the same name", jar{reducer: namesake + " reduce"}, script, []string{"ax\t1\nax\t1\nby\t2\n"}},
		{"as the mapper", jar{mapper: "cat"}, "k\tx\x01 y\n", []string{`"k"	["x\x01 y"]` + "\nkeys\t1\n"}},
		{"as the combiner", jar{options: []string{"-combiner", "uniq"}}, script, []string{`"ax"	["1"]` + "\n" + `"by"	["2"]` + "\nkeys\t2\n"}},
		{
			"as the partitioner", // which parts two keys that Hadoop's own would keep together
			jar{reducers: 2, settings: []string{sortedValues[2], "mapreduce.partition.keypartitioner.options=-k1.1,1.1"}}, script,
			[]string{`"by"	["2"]` + "\nkeys\t1\n", `"ax"	["1" "1"]` + "\nkeys\t1\n"},
		},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			t.Parallel()
			tt.job, tt.input = "script", testjob.Write(t, files{"in": tt.in})
			got := tt.must(t, build(t, probe))
			for n, want := range tt.want {
				assert.Equal(t, want, got.Files[fmt.Sprintf("part-%05d", n)])
			}
		})
	}
}
