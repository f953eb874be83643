package flow_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/testing/testjob"
	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/flow"
)

// deploy makes the records look like those of another binary.
func (h *harness) deploy() {
	for name, text := range testjob.Read(h.t, h.Output, "") {
		if strings.HasPrefix(name, "_flow/") {
			text = strings.ReplaceAll(text, `"the binary":"`, `"the binary":"old`)
			require.NoError(h.t, os.WriteFile(filepath.Join(h.Output, name), []byte(text), 0o666))
		}
	}
}

type countsFile struct {
	Counts mapreduce.File `inject:""`
}

func loadCounts(context.Context, *countsFile) error { return nil }

func TestAVersionKeepsANewBinaryFromRepeatingAStep(t *testing.T) {
	build := func(version string) *flow.Flow {
		f := flow.New("f")
		counts := flow.Job(f, counter("counts"))
		flow.Func(f, "load", loadCounts).File("counts", flow.Job(f, scaler("scaled"), counts).Version("1")).Version(version)
		flow.Func(f, "announce", func(context.Context, *nothing) error { return nil }).After(counts).Version("1")
		return f
	}
	h := newHarness(t, build("1"), map[string]string{"in": "a"})
	h.runs("counts scaled load announce")
	h.deploy()
	h.runs("counts announce")
	h.flow = build("2")
	h.runs("load")
	require.NoError(t, os.WriteFile(filepath.Join(h.Input[0], "in"), []byte("b"), 0o666))
	h.runs("counts scaled load announce")
	h.flow = build("")
	h.runs("load")
	h.deploy()
	h.runs("counts load announce")
}

func versioned[V any]() *flow.Flow {
	job := mapreduce.MapOnly("s", mapreduce.FilterMap(func(line string) (string, V, bool) { return line, *new(V), true }))
	return flow.Job(flow.New("f"), job).Version("1").Flow()
}

func TestAVersionDoesNotHideAChangeOfRecordType(t *testing.T) {
	h := newHarness(t, nil, map[string]string{"in": "a"})
	{
		type row struct{ A, B int }
		h.flow = versioned[row]()
	}
	h.runs("s")
	h.runs("")
	type row struct{ B, A int }
	h.flow = versioned[row]()
	h.runs("s")
}

func TestAnotherLimitOnBadRecordsRerunsOnlyWhatPassesIt(t *testing.T) {
	f := flow.New("f")
	flow.Job(f, mapreduce.MapOnly("s", testjob.Map(func(line string, _ func(int, int)) error {
		if line == "x" {
			return mapreduce.Bad(errors.New("no"))
		}
		return nil
	})))
	h := newHarness(t, f, map[string]string{"in": "a\nb\nc\nx"})
	for _, c := range []struct {
		count int64
		share float64
		want  string
	}{{1, 0, "s"}, {5, 0, ""}, {0, 0.25, ""}, {0, 0.2, "s:failed"}, {1, 0, "s"}, {0, 0, "s:failed"}} {
		h.MaxBad, h.MaxBadShare = c.count, c.share
		got, _ := h.try()
		assert.Equal(t, c.want, got, "%+v", c)
	}
}

func TestASampleReachesNoFunctionOrCommand(t *testing.T) {
	f := flow.New("f")
	fetch := flow.Func(f, "fetch", func(context.Context, *nothing) error { return nil })
	scaled := flow.Job(f, scaler("scaled"), flow.Job(f, counter("counts")).After(fetch))
	flow.Func(f, "load", loadCounts).File("counts", scaled)
	flow.Command(f, "copy", "true").After(scaled)
	h := newHarness(t, f, map[string]string{"in": "a"})
	h.Sample = 0.5
	h.runs("fetch counts scaled load:blocked copy:blocked")
	assert.NoFileExists(t, filepath.Join(h.Output, "_SUCCESS"))
	h.Sample = 0
	h.runs("fetch counts scaled load copy")
}
