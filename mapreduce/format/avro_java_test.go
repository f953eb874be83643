package format_test

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/testing/hadooptest"
	"github.com/sluice/sluice/internal/testing/splittest"
	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/format"
)

func TestAvroAgreesWithApachesLibrary(t *testing.T) {
	classpath, dir := hadooptest.AvroClasspath(t), t.TempDir()
	type extra struct {
		ID   [2]byte
		Seen map[string]bool
	}
	type value struct {
		N     int64
		Hash  uint64
		Mean  float64
		At    time.Time
		Words []string
		A, B  *extra
	}
	type pair = mapreduce.Pair[string, value]
	ours := make([]pair, 5000)
	for i := range ours {
		ours[i] = pair{Key: fmt.Sprint("é", i), Value: value{
			math.MinInt64 + int64(i), math.MaxUint64, 0.25, time.UnixMicro(int64(i)).UTC(), []string{"a", ""},
			nil, &extra{[2]byte{1, 2}, map[string]bool{"k": true}},
		}}
	}
	file, err := splittest.WriteAll(format.Avro[pair](), ours...)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "sluice.avro"), file, 0o600))

	var stderr strings.Builder
	java := exec.CommandContext(t.Context(), "java", "-cp", classpath, filepath.Join("testdata", "Interop.java"), dir)
	java.Stderr = &stderr
	printed, err := java.Output()
	require.NoError(t, err, stderr.String())
	load := func(name string) string {
		file, err := os.ReadFile(filepath.Join(dir, name+".avro"))
		require.NoError(t, err)
		return string(file)
	}

	t.Run("it reads ours", func(t *testing.T) {
		lines := strings.Split(strings.TrimSpace(string(printed)), "\n")
		require.Len(t, lines, len(ours))
		assert.Equal(t, `{"key": "é7", "N": -9223372036854775801, "Hash": "\u0000ÿÿÿÿÿÿÿÿ", "Mean": 0.25, "At": 7, `+
			`"Words": ["a", ""], "A": null, "B": {"ID": [1, 2], "Seen": {"k": true}}}`, lines[7])
		got, _, err := readText(format.Avro[pair](), load("copy"))
		require.NoError(t, err)
		assert.Equal(t, ours, got)
	})

	type event struct {
		History []string
		EventID int64
		Name    string `avro:",alias=title"`
		Note    *string
		Score   float64
		Kind    string
		At      time.Time
		Price   float64
		Region  string `avro:",default=eu"`
	}
	want := make([]event, 500)
	for i := range want {
		kind := []string{"VIEW", "BUY"}[i%2]
		want[i] = event{
			[]string{kind, kind}, int64(i), fmt.Sprint("café ", i), []*string{nil, new("n"), new("n")}[i%3], float64(i) / 4,
			kind, time.UnixMilli(1_700_000_000_000 + int64(i)).UTC(), float64(-i) / 100, "eu",
		}
	}
	for _, codec := range []string{"null", "deflate", "snappy", "zstandard", "bzip2"} {
		t.Run("we read its "+codec, func(t *testing.T) {
			file := load(codec)
			got, bad, err := readText(format.Avro[event](), file, 100, len(file)/3, len(file)/2)
			require.NoError(t, err)
			assert.Empty(t, bad)
			assert.Equal(t, want, got)
		})
	}
}
