package worker

import (
	"io"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/jobdef"
	"github.com/sluice/sluice/internal/task"
	"github.com/sluice/sluice/internal/testing/testjob"
	"github.com/sluice/sluice/mapreduce"
)

type slowCounter struct {
	Counters *mapreduce.Counters `inject:""`
}

func (m *slowCounter) Map(line string, emit func(string, int)) error {
	m.Counters.Get(line).Add(1)
	emit(line, 1)
	time.Sleep(time.Millisecond) // so that counters are sent while the task runs
	return nil
}

// It needs no JVM, so it also runs under the race detector.
func TestBothPhasesInHadoopsEnvironment(t *testing.T) {
	job := jobdef.Of(mapreduce.New("j", &slowCounter{}, testjob.Sum[string]()))
	env := map[string]string{
		"mapreduce_task_attempt_id": "attempt_1_m_0_0", "mapreduce_task_timeout": "8", "mapreduce_map_input_file": "file:/in/a",
		"mapreduce_task_output_dir": t.TempDir() + "/_temporary/0/_temporary/attempt",
	}
	text := strings.Repeat("a\n", 50) + "b\n"
	for _, phase := range []string{"map", "reduce"} {
		var out strings.Builder
		counters, err := Run(t.Context(), Config{
			Job: job, Phase: phase, Memory: 8 << 20, Stderr: io.Discard, Getenv: func(name string) string { return env[name] },
			Options: mapreduce.Options{Stdin: strings.NewReader(text), Stdout: &out},
		})
		require.NoError(t, err)
		if text = out.String(); phase == "map" {
			assert.EqualValues(t, 51, counters[task.Group][task.InputRecords])
			assert.Equal(t, map[string]int64{"a": 50, "b": 1}, counters["j"])
		}
	}
	assert.Equal(t, "a\t50\nb\t1\n", text)
}
