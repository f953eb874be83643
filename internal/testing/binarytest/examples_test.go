package binarytest

import (
	"encoding/csv"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/testing/hadooptest"
	"github.com/sluice/sluice/internal/testing/testjob"
)

const movieLens = "../../../../shared/data/movielens"

func TestRunPipeAndJarAgree(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	text, movies, ratings := "", "movieId,title\n", "userId,movieId,rating,timestamp\n"
	for i := range 1500 {
		text += fmt.Sprintf("the w%d \\n \"é%d\"\tcaf\xe9 \x01%d\n", r.IntN(900), r.IntN(50), r.IntN(9))
		movies += fmt.Sprintf("%d,\"Film, The (%d)\"\n", i, 1950+i%60)
		ratings += fmt.Sprintf("%d,%d,%.1f,%d\n", i, r.IntN(160)*10, float64(1+r.IntN(10))/2, r.Int64N(2e9))
	}
	dir := testjob.Write(t, files{"text": text, "movies.csv": movies, "ratings.csv": ratings})
	tests := []struct {
		program string
		jar
	}{
		{"examples/wordcount", jar{job: "wordcount", input: dir + "/text"}},
		{"examples/movies", jar{job: "years", input: dir + "/ratings.csv", flags: "-movies " + dir + "/movies.csv"}},
		{"examples/movies", jar{job: "gaps", input: dir + "/ratings.csv", settings: sortedValues}},
	}
	for _, tt := range tests {
		for _, reducers := range []int{1, 3} {
			tt := tt
			tt.reducers = reducers
			t.Run(fmt.Sprint(tt.job, " ", tt.reducers), func(t *testing.T) {
				t.Parallel()
				p := build(t, tt.program)
				want := byRun(t, p, tt.job, append(strings.Fields(tt.flags), "-input", tt.input, "-reducers", strconv.Itoa(tt.reducers))...)
				require.Len(t, want.Files, tt.reducers+1)
				require.NotEmpty(t, want.Files["part-00000"])
				if tt.reducers == 1 {
					got, stderr, err := shell(t, p, fmt.Sprintf("$PROG map %s %s <%s | LC_ALL=C sort | $PROG reduce %[1]s", tt.job, tt.flags, tt.input))
					require.NoError(t, err, stderr)
					assert.Equal(t, want.Files["part-00000"], got)
				}
				j := tt.jar
				j.settings = append(slices.Clip(j.settings), "fs.local.block.size=16000")
				assert.Empty(t, cmp.Diff(want, j.must(t, p)))
			})
		}
	}
}

func readCSV(t *testing.T, path string) [][]string {
	file, err := os.Open(path)
	require.NoError(t, err)
	defer func() { _ = file.Close() }()
	rows, err := csv.NewReader(file).ReadAll()
	require.NoError(t, err)
	return rows[1:]
}

func TestMovieLensEqualsAnIndependentCalculation(t *testing.T) {
	dir, p := outside(t, movieLens), build(t, "examples/movies")
	yearOf := map[string]string{}
	for _, row := range readCSV(t, dir+"/movies.csv") {
		title := strings.TrimSpace(row[1])
		if i := strings.LastIndex(title, "("); i >= 0 && len(title) > i+5 && strings.HasSuffix(title, ")") {
			if _, err := strconv.Atoi(title[i+1 : i+5]); err == nil {
				yearOf[row[0]] = title[i+1 : i+5]
			}
		}
	}
	stars, times := map[string][]float64{}, map[int][]int{}
	for _, row := range readCSV(t, dir+"/ratings.csv") {
		year, known := yearOf[row[1]]
		if !known {
			year = "unknown"
		}
		movie, _ := strconv.Atoi(row[1])
		rating, _ := strconv.ParseFloat(row[2], 64)
		when, _ := strconv.Atoi(row[3])
		stars[year], times[movie] = append(stars[year], rating), append(times[movie], when)
	}
	var years, gaps strings.Builder
	for _, year := range slices.Sorted(maps.Keys(stars)) {
		sum := 0.0
		for _, rating := range stars[year] {
			sum += rating
		}
		fmt.Fprintf(&years, "%s\t%d\t%.4f\n", year, len(stars[year]), sum/float64(len(stars[year])))
	}
	for _, movie := range slices.Sorted(maps.Keys(times)) {
		sorted, longest := slices.Sorted(slices.Values(times[movie])), 0
		for i := 1; i < len(sorted); i++ {
			longest = max(longest, sorted[i]-sorted[i-1])
		}
		fmt.Fprintf(&gaps, "%d\t%d\t%d\n", movie, len(sorted), longest)
	}

	got := byRun(t, p, "years", "-movies", dir+"/movies.csv", "-input", dir+"/ratings.csv")
	assert.Equal(t, years.String(), got.Files["part-00000"])
	assert.Equal(t, 107, strings.Count(years.String(), "\n"))
	assert.Equal(t, map[string]int64{"numMoviesRequested": 100836}, got.Counters)
	assert.Equal(t, gaps.String(), byRun(t, p, "gaps", "-input", dir+"/ratings.csv", "-memory", "64K").Files["part-00000"])
}

func TestGCIDE(t *testing.T) {
	dictionary, words, cookbook := outside(t, "/usr/share/dictd/gcide.dict.dz"), build(t, "examples/wordcount"), build(t, "examples/cookbook")
	text := filepath.Join(t.TempDir(), "gcide.txt")
	// Java would put U+FFFD in place of what is not UTF-8.
	raw, stderr, err := shell(t, words, "gzip -dc <"+dictionary)
	require.NoError(t, err, stderr)
	require.NoError(t, os.WriteFile(text, []byte(strings.ToValidUTF8(raw, "")), 0o666))
	java := func(t *testing.T, example, part string, args ...string) string {
		h, out := hadooptest.Local(t), filepath.Join(t.TempDir(), "out")
		log, err := h.Command(t, append([]string{"jar", h.ExamplesJar, example, text, out}, args...)...).CombinedOutput()
		require.NoError(t, err, string(log))
		return testjob.Read(t, out, "")[part]
	}

	t.Run("words equals WordCount", func(t *testing.T) {
		t.Parallel()
		want := java(t, "wordcount", "part-r-00000")
		require.Contains(t, want, `\`)
		assert.True(t, want == byRun(t, words, "wordcount", "-input", text).Files["part-00000"], "the files differ")
	})
	t.Run("grep equals Grep", func(t *testing.T) {
		t.Parallel()
		const pattern = `wat[a-z]+`
		want := slices.Sorted(strings.Lines(java(t, "grep", "part-r-00000", pattern)))
		require.NotEmpty(t, want)
		got := byRun(t, cookbook, "grep", "-input", text, "-pattern", pattern).Files["sorted/part-00000"]
		assert.Equal(t, want, slices.Sorted(strings.Lines(got)))
	})
	t.Run("total sort equals sort", func(t *testing.T) {
		want, stderr, err := shell(t, words, "LC_ALL=C sort "+text)
		require.NoError(t, err, stderr)
		got := byRun(t, cookbook, "sort", "-input", text, "-reducers", "4").Files
		parts := []string{got["part-00000"], got["part-00001"], got["part-00002"], got["part-00003"]}
		assert.True(t, want == strings.Join(parts, ""), "the parts are not the sorted input")
		sizes := []int{len(parts[0]), len(parts[1]), len(parts[2]), len(parts[3])}
		assert.Less(t, slices.Max(sizes), 2*slices.Min(sizes), sizes)
	})
}
