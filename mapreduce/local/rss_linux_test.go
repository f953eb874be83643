package local_test

import (
	"fmt"
	"io"
	"iter"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/testing/testjob"
	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/format"
	"github.com/sluice/sluice/mapreduce/local"
)

func TestHeavyPeakMemory(t *testing.T) {
	testjob.Heavy(t)
	lengths := testjob.Reduce(func(key string, values iter.Seq[string], emit func(string, int)) error {
		for v := range values {
			emit(key, len(v))
		}
		return nil
	})
	byStart := testjob.Map(func(line string, emit func(string, string)) error { emit(line[:2], line); return nil })
	whole := testjob.Map(func(f format.File, emit func(string, string)) error { emit(f.Name, f.Text); return nil })
	tests := map[string]struct {
		lineSize, fileSize int
		job                mapreduce.AnyJob
		opts               mapreduce.Options
	}{
		"words":         {80, 2 << 20, wordCount().Combine(mapreduce.Add), mapreduce.Options{}},
		"sorted values": {80, 2 << 20, mapreduce.New("j", byStart, lengths).SortValues(), mapreduce.Options{Reducers: 64}},
		"large values":  {1 << 20, 10 << 20, mapreduce.New("j", byStart, lengths).SortValues(), mapreduce.Options{Reducers: 64}},
		"whole files":   {80, 10 << 20, mapreduce.New("j", whole, lengths).Input(format.WholeFile()), mapreduce.Options{Reducers: 64}},
		"map-only":      {1 << 20, 5 << 20, mapreduce.MapOnly("j", byStart), mapreduce.Options{}},
	}
	for name, tt := range tests {
		t.Run(name, func(t *testing.T) {
			if in := os.Getenv("PEAK_INPUT"); in != "" {
				tt.opts.Input, tt.opts.Stdout = []string{in}, io.Discard
				_, err := local.Engine{Workers: 64, Memory: 64 << 20}.Run(t.Context(), tt.job, tt.opts)
				require.NoError(t, err)
				status, err := os.ReadFile("/proc/self/status")
				require.NoError(t, err)
				t.Log(string(status))
				return
			}
			var text strings.Builder
			for r := rand.New(rand.NewPCG(1, 2)); text.Len() < tt.fileSize; text.WriteByte('\n') {
				for end := text.Len() + tt.lineSize; text.Len() < end; {
					fmt.Fprintf(&text, "%016d ", r.Int64N(100_000)*99_999_999_977)
				}
			}
			in := t.TempDir()
			for i := range 64 {
				require.NoError(t, os.WriteFile(filepath.Join(in, strconv.Itoa(i)), []byte(text.String()), 0o666))
			}
			// A process of its own has a peak of its own, and can act as if it had 64 cores.
			child := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
			child.Env = append(os.Environ(), "PEAK_INPUT="+in, "GOMAXPROCS=64")
			out, err := child.CombinedOutput()
			require.NoError(t, err, "%s", out)
			peak, err := strconv.Atoi(string(regexp.MustCompile(`VmHWM:\s*(\d+) kB`).FindSubmatch(out)[1]))
			require.NoError(t, err)
			t.Logf("%d MB", peak/1000)
			assert.Less(t, peak, 240_000)
		})
	}
}
