package format_test

import (
	"fmt"
	"math"
	"strconv"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/testing/splittest"
	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/format"
)

func allFormats[T any]() map[string]format.Format[T] {
	all := bothFormats[T]()
	all["CSV"] = format.CSV[T]()
	return all
}

func binaryFormats[T any]() map[string]format.Format[T] {
	return map[string]format.Format[T]{"Avro": format.Avro[T](), "Parquet": format.Parquet[T]()}
}

func readBinary[T any](name string, file []byte) ([]T, error) {
	got, _, err := splittest.ReadAll(binaryFormats[T]()[name], splittest.Cut("f", file)...)
	return got, err
}

// fromText reads text into the field V of a T: as a CSV cell, a JSON string and an Avro string.
func fromText[T any](t *testing.T, text string) (got map[string]T, errs map[string]error) {
	got, errs = map[string]T{}, map[string]error{}
	for name, out := range allFormats[struct{ V string }]() {
		file, err := splittest.WriteAll(out, struct{ V string }{text})
		require.NoError(t, err)
		got[name], errs[name] = firstRecord(allFormats[T]()[name], string(file))
	}
	return got, errs
}

func TestTimesAreReadAlikeInEveryFormat(t *testing.T) {
	day := time.Date(2024, 3, 4, 0, 0, 0, 0, time.UTC)
	for text, want := range map[string]time.Time{
		"2024-03-04": day, "4 Mar 2024": day, "2024-03-04 10:00:00": day.Add(10 * time.Hour), "2024-03-04 10:00:00 UTC": day.Add(10 * time.Hour),
		"2024-03-04 00:00:00.123456 UTC": day.Add(123456 * time.Microsecond), "2024-03-04T00:00:00.0000000019Z": day.Add(1),
		"2024-03-04 05:21:10+05:21:10": day, "2024-03-03T19:03:58-04:56:02": day,
	} {
		got, errs := fromText[struct{ V time.Time }](t, text)
		for name := range got {
			assert.NoError(t, errs[name], name)
			assert.Equal(t, want, got[name].V, name)
		}
		assert.Equal(t, []mapreduce.Pair[int, time.Time]{{Key: 1, Value: want}}, readPairs[int, time.Time](t, fromStdin("1\t"+text)))
	}
	_, errs := fromText[struct{ V time.Time }](t, "03/04/2024")
	for name, err := range errs {
		assert.ErrorContains(t, err, "ambiguous", name)
	}
	_, err := firstRecord(format.JSONLines[struct{ V time.Time }](), `{"V":1700000000}`)
	assert.ErrorContains(t, err, `time:"unix"`)
}

func TestANumberTakesATimestampOnlyInTheUnitOfItsTag(t *testing.T) {
	type written struct {
		At  time.Time `avro:",timestamp-millis" parquet:",timestamp-millis"`
		All []time.Time
		Day time.Time `avro:",date" parquet:",date"`
	}
	type stated struct {
		At  *int64    `avro:",timestamp-millis" parquet:",timestamp-millis"`
		All []float64 `avro:",timestamp-micros" parquet:",timestamp-micros"`
		Day int
	}
	type bare struct{ At int64 }
	type other struct {
		At int64 `avro:",timestamp-nanos" parquet:",timestamp-nanos"`
	}
	at := time.UnixMilli(-5)
	for name, out := range binaryFormats[written]() {
		file, err := splittest.WriteAll(out, written{at, []time.Time{at}, time.Unix(2*86400, 0).UTC()})
		require.NoError(t, err, name)
		got, err := readBinary[stated](name, file)
		require.NoError(t, err, name)
		assert.Equal(t, []stated{{new(int64(-5)), []float64{-5000}, 2}}, got, name)
		_, err = readBinary[bare](name, file)
		assert.ErrorContains(t, err, "add the option timestamp-millis", name)
		_, err = readBinary[other](name, file)
		assert.ErrorContains(t, err, "add the option timestamp-millis", name)
	}
}

func TestAMisfitNumberNamesWhatWouldFit(t *testing.T) {
	type written struct {
		At int64
		N  float64
	}
	for name, out := range binaryFormats[written]() {
		file, err := splittest.WriteAll(out, written{})
		require.NoError(t, err, name)
		_, err = readBinary[struct{ At time.Time }](name, file)
		assert.ErrorContains(t, err, `time:"unix"`, name)
		_, err = readBinary[struct{ N int }](name, file)
		assert.ErrorContains(t, err, "use float64", name)
	}
}

func TestTimeTag(t *testing.T) {
	type row struct {
		Short   time.Time `time:"1/2/06"`
		ISO     time.Time
		Seconds *time.Time  `time:"unix"`
		Millis  []time.Time `time:"unixmilli"`
	}
	day, at := time.Date(2024, 3, 4, 0, 0, 0, 0, time.UTC), time.Unix(1700000000, 0).UTC()
	want := row{day, day, &at, []time.Time{at.Add(time.Millisecond)}}
	texts := map[string]string{
		"CSV":       "Short,ISO,Seconds,Millis\n3/4/24,2024-03-04T00:00:00Z,1700000000,[1700000000001]\n",
		"JSONLines": `{"Short":"3/4/24","ISO":"2024-03-04T00:00:00Z","Seconds":1700000000,"Millis":[1700000000001]}` + "\n",
	}
	for name, f := range allFormats[row]() {
		file, err := splittest.WriteAll(f, want)
		require.NoError(t, err, name)
		if name != "Avro" {
			assert.Equal(t, texts[name], string(file))
		}
		got, err := firstRecord(f, string(file))
		require.NoError(t, err, name)
		assert.Equal(t, want, got, name)
	}

	got, err := firstRecord(format.CSV[row](format.DateLayout("02.01.2006")), "Short,ISO,Seconds,Millis\n3/4/24,04.03.2024,1700000000,[1700000000001]")
	require.NoError(t, err)
	assert.Equal(t, want, got, "a tag beats DateLayout")
}

func TestUnixTimes(t *testing.T) {
	type seconds struct {
		V time.Time `time:"unix"`
	}
	for text, want := range map[string]time.Time{
		"1700000000.25": time.Unix(1700000000, 25e7), "-1.5": time.Unix(-2, 5e8), "1.7e9": time.Unix(1700000000, 0), "253402300799.5": time.Unix(253402300799, 5e8),
	} {
		got, errs := fromText[seconds](t, text)
		got["number"], errs["number"] = firstRecord(format.JSONLines[seconds](), `{"V":`+text+`}`)
		for name := range got {
			assert.NoError(t, errs[name], name)
			assert.Equal(t, want.UTC(), got[name].V, name)
		}
	}
	for name, out := range allFormats[struct{ V int64 }]() {
		file, err := splittest.WriteAll(out, struct{ V int64 }{1700000000000})
		require.NoError(t, err)
		_, bad, err := readText(allFormats[seconds]()[name], string(file))
		require.NoError(t, err, name)
		require.Len(t, bad, 1, name)
		assert.ErrorContains(t, bad[0].Err, "smaller unit", name)
	}
}

func TestWrongTimeTagsAreRefused(t *testing.T) {
	for name, f := range allFormats[struct {
		V time.Time `time:"YYYY-MM-DD"`
	}]() {
		assert.ErrorContains(t, f.Check(), "a Go layout", name)
	}
	for name, f := range allFormats[struct {
		V int64 `time:"unix"`
	}]() {
		assert.ErrorContains(t, f.Check(), "is not a time", name)
	}
}

func TestTypesWorkAlikeInEveryFormat(t *testing.T) {
	type day time.Time
	type row struct {
		Day    day
		Days   []day
		Floats []float64
		Inf    float64
	}
	today := day(time.Date(2024, 3, 4, 0, 0, 0, 0, time.UTC))
	want := row{today, []day{today}, []float64{math.NaN(), math.Inf(1), math.Inf(-1)}, math.Inf(1)}
	same := cmp.Options{cmpopts.EquateNaNs(), cmp.Transformer("time", func(d day) time.Time { return time.Time(d) })}
	for name, f := range allFormats[row]() {
		file, err := splittest.WriteAll(f, want)
		require.NoError(t, err, name)
		got, err := firstRecord(f, string(file))
		require.NoError(t, err, name)
		assert.Empty(t, cmp.Diff(want, got, same), name)
	}
}

func TestEverySpellingOfInfinityIsReadEverywhere(t *testing.T) {
	type row struct {
		One  float64
		List []float64
	}
	for text, sign := range map[string]int{"Inf": 1, "+Inf": 1, "Infinity": 1, "-Inf": -1, "-Infinity": -1} {
		want, quoted := row{math.Inf(sign), []float64{math.Inf(sign)}}, strconv.Quote(text)
		got, err := firstRecord(format.CSV[row](format.NoHeader()), fmt.Sprintf("%s,[%s]", text, quoted))
		assert.NoError(t, err)
		assert.Equal(t, want, got)
		got, err = firstRecord(format.JSONLines[row](), fmt.Sprintf(`{"One":%s,"List":[%s]}`, text, quoted))
		assert.NoError(t, err)
		assert.Equal(t, want, got)
		assert.Equal(t, []mapreduce.Pair[int, row]{{Key: 1, Value: want}}, readPairs[int, row](t, fromStdin(fmt.Sprintf("1\t%s\t[%s]", text, quoted))))
	}
}
