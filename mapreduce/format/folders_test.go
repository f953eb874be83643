package format_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/di"
	"github.com/sluice/sluice/internal/testing/splittest"
	"github.com/sluice/sluice/internal/testing/testjob"
	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/format"
	"github.com/sluice/sluice/mapreduce/local"
	"github.com/sluice/sluice/mapreduce/mrtest"
)

// everyFormat gives each format that reads and writes T.
func everyFormat[T any]() map[string]format.Format[T] {
	return map[string]format.Format[T]{"csv": format.CSV[T](), "jsonl": format.JSONLines[T](), "avro": format.Avro[T](), "parquet": format.Parquet[T]()}
}

type storedView struct{ Page string }

type pageView struct {
	Page  string
	Day   time.Time
	Hour  int
	Place *string
}

func TestFoldersFillTheFieldsThatAFileLacks(t *testing.T) {
	day := time.Date(2027, 1, 3, 0, 0, 0, 0, time.UTC)
	tests := []struct {
		name, path string
		want       pageView
		fault      string
	}{
		{name: "typed", path: "/w/day=2027-01-03/hour=07/place=Oslo/f", want: pageView{"a", day, 7, new("Oslo")}},
		{name: "optional", path: "hdfs://nn/DAY=2027-01-03/x/hour=7/place=f", want: pageView{"a", day, 7, nil}},
		{name: "escapes", path: "day=2027-01-03 00%3A00%3a00/h%6Fur=7/place=a%2Fb+c=%zz 5%/f", want: pageView{"a", day, 7, new("a/b+c=%zz 5%")}},
		{name: "empty", path: "day=2027-01-03/hour=7/place=/f", want: pageView{"a", day, 7, new("")}},
		{name: "null", path: "day=2027-01-03/hour=7/place=__HIVE_DEFAULT_PARTITION__/f", want: pageView{"a", day, 7, nil}},
		{name: "a column wins, and then the inner folder", path: "page=b/hour=1/day=2027-01-03/Hour=7/f", want: pageView{"a", day, 7, nil}},
		{name: "null for an int", path: "day=2027-01-03/hour=__HIVE_DEFAULT_PARTITION__/f", fault: "the folder hour=__HIVE_DEFAULT_PARTITION__: is null"},
		{name: "misfit", path: "day=2027-01-03/hour=noon/f", fault: `the folder hour=noon: "noon" does not fit the type int`},
	}
	for name, reader := range everyFormat[pageView]() {
		file, err := splittest.WriteAll(everyFormat[storedView]()[name], storedView{"a"}, storedView{"a"})
		require.NoError(t, err)
		for _, tt := range tests {
			t.Run(name+"/"+tt.name, func(t *testing.T) {
				if name == "csv" { // in which a pointer needs a column or a folder too
					tt.path = "place=__HIVE_DEFAULT_PARTITION__/" + tt.path
				}
				got, bad, err := splittest.ReadAll(reader, splittest.Cut(tt.path, file, len(file)/2)...)
				require.NoError(t, err)
				if tt.fault != "" {
					require.Len(t, bad, 2)
					assert.ErrorContains(t, bad[0].Err, tt.fault)
					return
				}
				require.Equal(t, []pageView{tt.want, tt.want}, got)
				if got[0].Place != nil {
					assert.NotSame(t, got[0].Place, got[1].Place)
				}
			})
		}
	}
}

func TestAFolderFillsAMissingKeyButNeverANull(t *testing.T) {
	type node struct {
		Day  *string
		Next *node
	}
	file := strings.Join([]string{`{"day":null}`, `{"day":"own"}`, `{"next":{}}`}, "\n")
	got, _, err := splittest.ReadAll(format.JSONLines[node](), splittest.Cut("day=3/f", []byte(file))...)
	require.NoError(t, err)
	assert.Equal(t, []node{{}, {Day: new("own")}, {Day: new("3"), Next: &node{}}}, got)
}

func TestAFolderFillsOnlyTheOutermostAvroRecord(t *testing.T) {
	type stored struct{ Next *stored }
	type node struct {
		Day  string `avro:"day,default=none"`
		Next *node
	}
	file, err := splittest.WriteAll(format.Avro[stored](), stored{&stored{}})
	require.NoError(t, err)
	got, _, err := splittest.ReadAll(format.Avro[node](), splittest.Cut("day=3/f", file)...)
	require.NoError(t, err)
	assert.Equal(t, []node{{"3", &node{Day: "none"}}}, got)
}

type dated struct{ Page, Day string }

// withSide emits the day of each record, and that of the side file's.
type withSide struct {
	Side   mapreduce.File       `inject:",optional"`
	Format format.Format[dated] `inject:""`
}

func (m *withSide) Map(rec dated, emit mapreduce.Emit[string, string]) error {
	for side, err := range mapreduce.Records(m.Side, m.Format) {
		if err != nil {
			return err
		}
		emit(rec.Day, side.Day)
	}
	return nil
}

func TestFoldersCountHoweverThePathIsSpelt(t *testing.T) {
	for name, f := range everyFormat[dated]() {
		t.Run(name, func(t *testing.T) {
			file, err := splittest.WriteAll(everyFormat[storedView]()[name], storedView{"a"})
			require.NoError(t, err)
			dir := testjob.Write(t, map[string]string{"t/day=3/x/f": string(file), "side/day=4/f": string(file)})
			t.Chdir(dir + "/t/day=3")
			paths := []string{dir + "/t", dir + "/t/day=3", dir + "/t/*/x/*", ".", "x/f", "../../t"}
			if os.Symlink(dir+"/side/day=4", dir+"/day=3") == nil {
				paths = append(paths, dir+"/day=3", dir+"/day=3/f")
			}
			job := mapreduce.MapOnly("j", &withSide{}).Input(f).File("side", "").Wire(func(c *di.Container) { di.Bind(c, f) })
			for _, path := range paths {
				var out strings.Builder
				_, err := local.Engine{}.Run(t.Context(), job, mapreduce.Options{Input: []string{path}, Files: map[string]string{"side": dir + "/side/day=4/f"}, Stdout: &out})
				require.NoError(t, err, path)
				assert.Equal(t, "3\t4\n", out.String(), path)
			}

			keep := mapreduce.MapOnly("j", testjob.Map(func(rec dated, emit func(string, string)) error { emit(rec.Page, rec.Day); return nil }))
			got, _ := mrtest.Run(t, keep.Input(f), nil, mrtest.InputText("day=3/f", string(file)), mrtest.Once())
			assert.Equal(t, []mapreduce.Pair[string, string]{{Key: "a", Value: "3"}}, got)
		})
	}
}
