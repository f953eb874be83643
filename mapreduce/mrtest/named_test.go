package mrtest_test

import (
	"iter"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/flow"
	"github.com/sluice/sluice/mapreduce/format"
	"github.com/sluice/sluice/mapreduce/mrtest"
)

type note struct{ Value float64 }

// noter writes the first of a key's values to a named output, and emits nothing.
type noter struct {
	Notes mapreduce.Out[note] `inject:""`
}

func (n *noter) Reduce(_ string, values iter.Seq[float64], _ func(string, int)) error {
	for v := range values {
		n.Notes(note{v})
		break
	}
	return nil
}

func TestNamedOutputsAreReturnedAndCompared(t *testing.T) {
	job := func() *mapreduce.Job[string, string, float64, string, int] {
		return mapreduce.New("j", plain, &noter{}).Also(mapreduce.To("notes", format.JSONLines[note]()))
	}
	inputs, want := []string{"a 2", "a 1", "b 3"}, []note{{1}, {3}}
	var alone, inFlow []note
	mrtest.Run(t, job().SortValues(), inputs, mrtest.Output("notes", &alone), mrtest.WantOutput("notes", want...))
	mrtest.Flow(t, flow.Job(flow.New("f"), job().SortValues()), mrtest.Input("in", inputs...), mrtest.Output("notes", &inFlow))
	assert.Equal(t, want, alone)
	assert.Equal(t, want, inFlow)

	assert.Contains(t, failure(t, func(t testing.TB) { mrtest.Run(t, job(), inputs) }), "the output notes has")
	for message, option := range map[string]mrtest.Option{
		"the output notes (-want +got)": mrtest.WantOutput("notes", note{1}),
		`no output "nots"`:              mrtest.WantOutput[note]("nots"),
		"note, not int":                 mrtest.WantOutput("notes", 1),
	} {
		assert.Contains(t, failure(t, func(t testing.TB) { mrtest.Run(t, job().SortValues(), inputs, option) }), message)
		assert.Contains(t, failure(t, func(t testing.TB) {
			mrtest.Flow(t, flow.Job(flow.New("f"), job().SortValues()), mrtest.Input("in", inputs...), option)
		}), message)
	}
}
