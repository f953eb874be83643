package avro_test

import (
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/avro/ocf"

	"github.com/sluice/sluice/internal/testing/splittest"
	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/format"
)

func TestBlocksFromTheBzip2AndXzCommands(t *testing.T) {
	for _, codec := range []string{"bzip2", "xz"} {
		t.Run(codec, func(t *testing.T) {
			if _, err := exec.LookPath(codec); err != nil {
				t.Skip(err)
			}
			cmd := exec.Command(codec)
			cmd.Stdin = strings.NewReader("\x02\x04\x06")
			block, err := cmd.Output()
			require.NoError(t, err)
			got, _, err := read[int](framed(`"int"`, codec, 3, block))
			require.NoError(t, err)
			assert.Equal(t, []int{1, 2, 3}, got)
			_, _, err = read[int](framed(`"int"`, codec, 3, block[:len(block)-1]))
			assert.Error(t, err)
		})
	}
}

func TestSchemasThatOnlyLaxReadersTake(t *testing.T) {
	for _, field := range []string{
		`"type":"string","default":null`, `"type":{"type":"string","default":null}`, `"type":"string","order":"up","doc":null`,
		`"type":{"type":"string","logicalType":"date"}`, `"type":{"type":"string","logicalType":7}`,
		`"type":{"type":"bytes","logicalType":"decimal"}`, `"type":{"type":"bytes","logicalType":"decimal","precision":2,"scale":3}`,
		`"type":{"type":"bytes","logicalType":"decimal","precision":"many"}`,
	} {
		schema := `{"type":"record","name":"R","namespace":null,"fields":[{"name":"default",` + field + `}]}`
		got, _, err := read[struct{ Default string }](framed(schema, "null", 1, []byte("\x02a")))
		assert.NoError(t, err, field)
		assert.Equal(t, []struct{ Default string }{{"a"}}, got, field)
	}
}

func TestARecordWithAnEmptyNameIsRead(t *testing.T) {
	got, _, err := read[struct{ A int }](framed(`{"type":"record","name":"","fields":[{"name":"a","type":"long"}]}`, "null", 1, []byte{2}))
	require.NoError(t, err)
	assert.Equal(t, []struct{ A int }{{1}}, got)
}

func TestUnionsOfSeveralTypes(t *testing.T) {
	scalars := framed(`["string","long","null"]`, "null", 3, []byte("\x00\x02a"+"\x02\x0d"+"\x04"))
	texts, _, err := read[*string](scalars)
	require.NoError(t, err)
	assert.Equal(t, []*string{new("a"), new("-7"), nil}, texts)

	type either struct {
		String *string
		Number *int64 `avro:"member1"`
	}
	eithers, _, err := read[*either](scalars)
	require.NoError(t, err)
	assert.Equal(t, []*either{{String: new("a")}, {Number: new(int64(-7))}, nil}, eithers)

	type animal struct{ Age int }
	pets := framed("["+recordOf("a.Cat", "age", `"int"`)+","+recordOf("a.Dog", "age", `"int"`)+"]", "null", 2, []byte("\x00\x02\x02\x04"))
	type pet struct{ Cat, Dog *animal }
	both, _, err := read[pet](pets)
	require.NoError(t, err)
	assert.Equal(t, []pet{{Cat: &animal{1}}, {Dog: &animal{2}}}, both)

	common, _, err := read[animal](pets)
	require.NoError(t, err)
	assert.Equal(t, []animal{{1}, {2}}, common)

	_, bad, err := read[struct{ Cat *animal }](pets)
	require.NoError(t, err)
	require.Len(t, bad, 1)
	assert.ErrorContains(t, bad[0].Err, "the union's Dog has no place")

	_, _, err = read[struct{ Bird *animal }](pets)
	assert.ErrorContains(t, err, "has no place")
}

func TestANumberNeverMixesUnitsOfTime(t *testing.T) {
	type millis struct {
		At *int64 `avro:"at,timestamp-millis"`
	}
	in := func(unit string) string { return recordOf("R", "at", `["null",`+logical(unit, "long")+`]`) }
	reads(t, in("timestamp-millis"), object{"at": time.UnixMilli(5)}, millis{new(int64(5))})
	misfits[millis](t, in("timestamp-micros"), "timestamp-micros would lose its unit")
	misfits[struct{ At float64 }](t, in("timestamp-millis"), "add the option timestamp-millis")
	misfits[int64](t, logical("time-micros", "long"), "use time.Duration")
	reads(t, logical("date", "int"), 5, 5)
}

type countedSplit struct {
	mapreduce.Split
	held *int64
}

func (s countedSplit) Hold(bytes int64) error { *s.held = bytes; return nil }

func TestLargeBlocksCountTowardsMemory(t *testing.T) {
	large := strings.Repeat("a", 5<<20)
	for _, codec := range []string{"deflate", "snappy", "zstandard"} {
		var held int64
		file := written(t, `"string"`, []any{"small", large}, ocf.WithCodec(codecs[codec]()), ocf.WithBlockCount(1))
		got, _, err := splittest.ReadAll(format.Avro[string](), countedSplit{splittest.Cut("f", file)[0], &held})
		require.NoError(t, err, codec)
		assert.True(t, len(got) == 2 && got[1] == large, codec)
		assert.Greater(t, held, int64(2*len(large)), codec)
	}
}

func FuzzSchema(f *testing.F) {
	f.Add(`["null",`+recordOf("Cat", "age", `["string","long"]`)+`,"boolean"]`, []byte("\x02\x02\x02"))
	f.Add(`{"type":"record","name":"R","namespace":null,"fields":[{"name":"age","type":["double","string"],"default":null}]}`, []byte("\x02\x00"))
	f.Fuzz(func(t *testing.T, schema string, block []byte) {
		type pet struct {
			Cat     *struct{ Age string }
			Boolean *bool
		}
		file := framed(schema, "null", 1, block)
		pets, bad, err := read[*pet](file)
		require.True(t, err != nil || len(pets)+len(bad) == 1)
		ages, bad, err := read[struct{ Age string }](file)
		require.True(t, err != nil || len(ages)+len(bad) == 1)
	})
}
