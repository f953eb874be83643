package clustertest

import (
	"encoding/csv"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/task"
	"github.com/sluice/sluice/internal/testing/hadooptest"
	"github.com/sluice/sluice/internal/testing/s3test"
)

func TestMain(m *testing.M) {
	s3test.Install()
	Main(m)
}

const probe = "internal/testing/clustertest/probe"

// awkward is a parameter that no layer of Hadoop would pass on as it is.
const awkward = "a b  'c' \"d\" 100% +=, ${user.name} $HOME é \xff\\\t\n"

// splitsOf is the option for map tasks of about size bytes.
func splitsOf(size int) string {
	return fmt.Sprint("-D=mapreduce.input.fileinputformat.split.maxsize=", size)
}

// result is an output folder, and the counters of the job that wrote it.
type result struct {
	Files    map[string]string
	Counters map[string]map[string]int64
}

// resultOf leaves out what depends on the engine: how much it spilled, and which
// task met which bad record.
func resultOf(t *testing.T, h *hadooptest.Hadoop, o Outcome, dir string) result {
	t.Helper()
	require.Zero(t, o.Code, o.Stderr)
	files := Read(t, h, dir)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if strings.HasPrefix(name, "_bad/") {
			files["_bad"] += files[name]
			delete(files, name)
		}
	}
	delete(o.Report.Counters[task.Group], task.SpilledBytes)
	return result{files, o.Report.Counters}
}

// byRun is what the embedded engine makes of args.
func byRun(t *testing.T, h *hadooptest.Hadoop, p Program, args ...string) result {
	t.Helper()
	out := t.TempDir() + "/out"
	r := resultOf(t, h, p.Try(t, slices.Concat([]string{"run"}, args, []string{"-output", out})...), out)
	require.Positive(t, r.Counters[task.Group][task.OutputRecords])
	return r
}

// agree submits args, with more, and requires the result of run.
func agree(t *testing.T, h *hadooptest.Hadoop, p Program, out string, args []string, more ...string) Outcome {
	t.Helper()
	o := p.Try(t, slices.Concat([]string{"submit"}, args, more, []string{"-output", out})...)
	same(t, byRun(t, h, p, args...), resultOf(t, h, o, out))
	return o
}

func same[T any](t *testing.T, want, got T) {
	t.Helper()
	assert.Empty(t, cmp.Diff(want, got))
}

func names(t *testing.T, h *hadooptest.Hadoop, dir string) (names []string) {
	t.Helper()
	infos, err := Storage(t, h).List(t.Context(), dir)
	require.NoError(t, err)
	for _, info := range infos {
		names = append(names, info.Name())
	}
	return names
}

// held waits until a task has left its attempt and process in file.
func held(t *testing.T, file string) (attempt string, pid int) {
	t.Helper()
	require.Eventually(t, func() bool { _, err := os.Stat(file); return err == nil }, 8*time.Minute, 50*time.Millisecond)
	text, err := os.ReadFile(file)
	require.NoError(t, err)
	_, err = fmt.Sscan(string(text), &attempt, &pid)
	require.NoError(t, err)
	return attempt, pid
}

func lines(n int, line func(i int, r *rand.Rand) string) string {
	var text strings.Builder
	r := rand.New(rand.NewPCG(1, uint64(n)))
	for i := range n {
		text.WriteString(line(i, r) + "\n")
	}
	return text.String()
}

func prose(n int) string {
	return lines(n, func(_ int, r *rand.Rand) string {
		return fmt.Sprintf("the w%d \\ \"é%d\"\tcaf\xe9 \x01%d", r.IntN(5000), r.IntN(50), r.IntN(9))
	})
}

func movieFiles() map[string]string {
	return map[string]string{
		"movies.csv": "movieId,title\n" + lines(300, func(i int, _ *rand.Rand) string { return fmt.Sprintf(`%d,"Film, The (%d)"`, i, 1950+i%60) }),
		"ratings.csv": "userId,movieId,rating,timestamp\n" + lines(6000, func(i int, r *rand.Rand) string {
			return fmt.Sprintf("%d,%d,%.1f,%d", i/20, r.IntN(320), float64(1+r.IntN(10))/2, 9e8+r.Int64N(6e8))
		}),
	}
}

// visits has a bad record every thousand lines.
func visits(n int, days ...string) string {
	return lines(n, func(i int, r *rand.Rand) string {
		if i%1000 == 7 {
			return "nonsense"
		}
		return fmt.Sprint(days[r.IntN(len(days))], " ", r.IntN(100_000))
	})
}

// noteRows has a header, and texts with line breaks and what looks like rows.
func noteRows(t *testing.T, n int) string {
	var text strings.Builder
	rows := [][]string{{"stars", "author", "text"}}
	for i := range n {
		rows = append(rows, []string{fmt.Sprint(i % 5), fmt.Sprint("é", i%7), strings.Repeat("one\n3,fake,\"row\"\r\n", i%4) + fmt.Sprint(i%40)})
	}
	require.NoError(t, csv.NewWriter(&text).WriteAll(rows))
	return text.String()
}
