package format_test

import (
	"bytes"
	"maps"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/testing/testjob"
	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/format"
	"github.com/sluice/sluice/mapreduce/local"
)

type counted = mapreduce.Pair[string, int]

type twice struct {
	Copy mapreduce.Out[counted] `inject:""`
}

func (m *twice) Map(line string, emit mapreduce.Emit[string, int]) error {
	m.Copy(counted{Key: line, Value: 1})
	emit(line, 1)
	return nil
}

func TestOutputsGetTheirEnding(t *testing.T) {
	inside := map[string]map[string]string{"avro": {"gzip": "deflate", "zstd": "zstandard"}, "parquet": {}}
	for ending, f := range everyFormat[counted]() {
		for compress, outer := range map[string]string{"": "", "gzip": ".gz", "zstd": ".zst"} {
			t.Run(ending+outer, func(t *testing.T) {
				job := mapreduce.MapOnly("emits", &twice{}).Output(f).Also(mapreduce.To("copy", f))
				options := fromStdin("a\n")
				options.Output, options.Compress = filepath.Join(t.TempDir(), "out"), compress
				_, err := local.Engine{}.Run(t.Context(), job, options)
				require.NoError(t, err)

				name := "/part-00000." + ending
				if inside[ending] == nil {
					name += outer
				}
				for _, folder := range []string{"emits", "copy"} {
					require.FileExists(t, options.Output+"/"+folder+name)
					if codec := inside[ending][compress]; codec != "" {
						assert.Contains(t, testjob.Read(t, options.Output, "")[folder+name], codec)
					}
				}
				var got []counted
				keep := &relay[counted, int, int]{Keep: func(c counted) { got = append(got, c) }}
				_, err = local.Engine{Workers: 1}.Run(t.Context(), mapreduce.MapOnly("read", keep).Input(f), mapreduce.Options{Input: []string{options.Output}})
				require.NoError(t, err)
				assert.Equal(t, []counted{{Key: "a", Value: 1}, {Key: "a", Value: 1}}, got)
			})
		}
	}
}

func giveOne() *relay[string, string, int] {
	return &relay[string, string, int]{Give: func(emit mapreduce.Emit[string, int]) { emit("a", 1) }}
}

func TestAvroOnStdoutIsCompressedInside(t *testing.T) {
	var out bytes.Buffer
	options := fromStdin("a\n")
	options.Stdout, options.Compress = &out, "gzip"
	_, err := local.Engine{}.Run(t.Context(), mapreduce.MapOnly("j", giveOne()).Output(format.Avro[counted]()), options)
	require.NoError(t, err)
	assert.Contains(t, out.String(), "deflate")
	got, _, err := readText(format.Avro[counted](), out.String())
	require.NoError(t, err)
	assert.Equal(t, []counted{{Key: "a", Value: 1}}, got)
}

type ended struct {
	mapreduce.Output[counted]
	ext string
}

func (e ended) Extension() string { return e.ext }

func TestAFormatOfOnesOwnGivesAnEnding(t *testing.T) {
	for ext, fault := range map[string]string{".ndjson": "", "": "", "json": "want a dot", ".a/b": "want a dot", ".wire": "want a dot", ".json.gz": "use -compress"} {
		options := fromStdin("a\n")
		options.Output = filepath.Join(t.TempDir(), "out")
		_, err := local.Engine{}.Run(t.Context(), mapreduce.MapOnly("j", giveOne()).Output(ended{format.JSONLines[counted](), ext}), options)
		if fault != "" {
			assert.ErrorContains(t, err, fault, ext)
			continue
		}
		require.NoError(t, err)
		assert.Equal(t, []string{"_SUCCESS", "part-00000" + ext}, slices.Sorted(maps.Keys(testjob.Read(t, options.Output, ""))))
	}
}
