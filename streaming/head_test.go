package streaming

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sluice/sluice/internal/jobdef"
	"github.com/sluice/sluice/internal/testing/testjob"
	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/flow"
	"github.com/sluice/sluice/streaming/internal/explain"
)

type daily struct {
	Day string `inject:"dt"`
}

func (*daily) Map(string, func(string, int)) error { return nil }

func TestHeadTakesAFlowThatAsksForItsPartition(t *testing.T) {
	f := flow.Job(flow.New("f"), mapreduce.MapOnly("j", &daily{})).Flow()
	in := testjob.Write(t, files{"dt=1/a": ""})
	assert.NoError(t, command([]Program{f}).Run(t.Context(), []string{"prog", "head", "-input", in, "-partition", "dt=1"}))
}

func lengthOf(line string) (string, int, bool) { return line, len(line), true }

func TestExplainNamesAFunctionByItsOwnName(t *testing.T) {
	checked, err := jobdef.Of(mapreduce.Top("j", 1, mapreduce.FilterMap(lengthOf))).Explain(jobdef.Config{})
	assert.NoError(t, err)
	assert.Contains(t, explain.Text(checked), "map: streaming.lengthOf\n")
}

func TestBadTakesNoJob(t *testing.T) {
	err := command([]Program{mapreduce.MapOnly("j", &daily{})}).Run(t.Context(), []string{"prog", "bad", "j"})
	assert.ErrorContains(t, err, "bad takes no job's name")
}
