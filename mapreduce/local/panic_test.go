package local_test

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/testing/testjob"
	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/local"
)

// With so few records, these run only once the last map task has ended.
func TestALatePanicIsAnError(t *testing.T) {
	job := func() *mapreduce.Job[string, string, int, string, int] {
		return mapreduce.New("j", testjob.Map(func(line string, emit func(string, int)) error { emit(line, 1); return nil }), testjob.Sum[string]())
	}
	for _, j := range []mapreduce.AnyJob{
		job().Combine(func(int, int) int { panic("boom") }),
		job().PartitionBy(func(string) string { panic("boom") }),
	} {
		_, err := local.Engine{}.Run(t.Context(), j, mapreduce.Options{Input: []string{"-"}, Stdin: strings.NewReader("a\na\n"), Stdout: io.Discard, Reducers: 2})
		require.ErrorContains(t, err, "boom")
	}
}
