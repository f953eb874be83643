package avro_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"
	"pgregory.net/rapid"

	"github.com/sluice/sluice/internal/testing/seeded"
	"github.com/sluice/sluice/internal/testing/splittest"
	"github.com/sluice/sluice/mapreduce/format"
)

var codecs = map[string]func() ocf.Codec{
	"null":      func() ocf.Codec { return nil },
	"deflate":   func() ocf.Codec { return ocf.DeflateCodec(1) },
	"snappy":    ocf.SnappyCodec,
	"zstandard": func() ocf.Codec { return ocf.MustZstdCodec(nil, nil) },
}

func sample(t testing.TB, codec string, n, perBlock int) (want []string, file []byte) {
	var values []any
	for i := range n {
		want = append(want, fmt.Sprint("row ", i))
		values = append(values, want[i])
	}
	return want, written(t, `"string"`, values, ocf.WithCodec(codecs[codec]()), ocf.WithBlockCount(perBlock))
}

func TestEverySplitOffset(t *testing.T) {
	for codec := range codecs {
		want, file := sample(t, codec, 7, 2)
		for cut := range len(file) + 2 {
			for _, width := range []int{1, 17, 60} {
				got, _, err := read[string](file, cut, cut+width)
				require.NoError(t, err, "%s at %d", codec, cut)
				require.Equal(t, want, got, "%s at %d", codec, cut)
			}
		}
	}
}

func TestManySplitsOfALargeFile(t *testing.T) {
	want, file := sample(t, "null", 8000, 1500)
	seeded.Check(t, func(t *rapid.T) {
		cuts := rapid.SliceOfN(rapid.IntRange(0, len(file)), 0, 8).Draw(t, "cuts")
		slices.Sort(cuts)
		got, _, err := read[string](file, cuts...)
		require.NoError(t, err)
		require.True(t, slices.Equal(want, got))
	})
}

// Only a cut just after a sync marker leaves a valid file.
func TestTruncation(t *testing.T) {
	_, file := sample(t, "deflate", 4, 2)
	sync := file[len(file)-16:]
	for size := range file {
		for cut := 0; cut <= size; cut += 7 {
			_, _, err := read[string](file[:size], cut)
			require.Equal(t, bytes.HasSuffix(file[:size], sync), err == nil, "%d bytes, split at %d: %v", size, cut, err)
		}
	}
}

func TestEveryDamagedByteOfASnappyFileIsNoticed(t *testing.T) {
	_, file := sample(t, "snappy", 4, 2)
	for at := bytes.Index(file, file[len(file)-16:]); at < len(file); at++ {
		damaged := slices.Clone(file)
		damaged[at] ^= 2
		for _, cut := range []int{0, at - 20, at} {
			_, _, err := read[string](damaged, cut)
			require.Error(t, err, "byte %d, split at %d", at, cut)
		}
	}
}

func TestSyncMarkerInsideABlock(t *testing.T) {
	want := []string{"a" + marker + "\x02\x04\x02z" + marker, "b"}
	file := written(t, `"string"`, []any{want[0], want[1]}, ocf.WithSyncMarker([16]byte([]byte(marker))), ocf.WithBlockCount(1))
	refused := 0
	for cut := range file {
		if got, _, err := read[string](file, cut); err != nil {
			require.ErrorContains(t, err, "cannot be split")
			refused++
		} else {
			require.Equal(t, want, got)
		}
	}
	assert.NotZero(t, refused)
}

func TestRefusals(t *testing.T) {
	type nothing struct{}
	one := func(schema string, block ...byte) []byte {
		return framed(recordOf("R", "x", schema), "null", 1, block)
	}
	huge := binary.AppendVarint(nil, 1<<60)
	doubling := recordOf("R0")
	for i := range 40 {
		doubling = recordOf(fmt.Sprint("R", i+1), "a", doubling, "b", fmt.Sprintf(`"R%d"`, i))
	}
	empty := framed(recordOf("R"), "null", 0, nil)
	for _, tc := range []struct {
		want string
		file []byte
	}{
		{"not an Avro container file", nil},
		{`it starts with "PAR1"`, []byte("PAR1")},
		{`codec "lzo" is not supported`, framed(`"int"`, "lzo", 0, nil)},
		{"the Avro header", framed(`{`, "null", 0, nil)},
		{"the Avro header", framed(strings.Repeat(`{"type":"array","items":`, 50_000), "null", 0, nil)},
		{"limit of 4 MiB", framed(strings.Repeat(" ", 5<<20), "null", 0, nil)},
		{"negative size", framed(recordOf("R"), "null", -1, nil)},
		{"limit of 64 MiB", append(empty[:len(empty)-17], huge...)},
		{"limit of 64 MiB", framed(recordOf("R"), "snappy", 1, append(binary.AppendUvarint(nil, 1<<30), 0, 0, 0, 0))},
		{"deflate: unexpected EOF", framed(recordOf("R"), "deflate", 1, nil)},
		{"bytes after its last record", one(`"int"`, 0, 0)},
		{"past the end of its block", one(`"string"`, huge...)},
		{"past the end of its block", one(`{"type":"array","items":"int"}`, huge...)},
		{"more than 64 bits", one(`"long"`, bytes.Repeat([]byte{0xff}, 11)...)},
		{"has no member 2", one(`["null","int"]`, 4)},
		{"neither 0 nor 1", one(`"boolean"`, 2)},
		{"nested deeper", one(`["null","R"]`, bytes.Repeat([]byte{2}, 1000)...)},
		{"take no bytes", one(`{"type":"array","items":"null"}`, huge...)},
		{"take no bytes", one(doubling)},
	} {
		_, bad, err := read[nothing](tc.file)
		assert.ErrorContains(t, err, tc.want)
		assert.Empty(t, bad)
	}
}

func TestBlocksThatExpandPastTheLimit(t *testing.T) {
	zeros := make([]byte, 64<<20+1)
	for _, codec := range []string{"deflate", "zstandard"} {
		block, err := codecs[codec]().Compress(zeros)
		require.NoError(t, err)
		_, _, err = read[int](framed(`"int"`, codec, 1, block))
		assert.ErrorContains(t, err, "limit of 64 MiB", codec)
	}
}

// FuzzRecords holds the decoder to github.com/twmb/avro, on any bytes that both accept.
func FuzzRecords(f *testing.F) {
	schema := avro.MustSchemaFor[wide]()
	seed, err := schema.Encode(wide{S: "s", P: new("p"), L: []inner{{A: []int32{1, -2}}}, M: map[string]*inner{"k": {Q: new(1.5)}}})
	require.NoError(f, err)
	f.Add(seed)
	in := format.Avro[wide]()
	f.Fuzz(func(t *testing.T, block []byte) {
		got, _, err := splittest.ReadAll(in, splittest.Cut("f", framed(schema.String(), "null", 1, block))...)
		if err != nil || len(got) == 0 {
			return
		}
		var want wide
		if _, err := schema.Decode(block, &want); err == nil {
			require.Empty(t, cmp.Diff(want, got[0], cmpopts.EquateEmpty(), cmpopts.EquateNaNs()))
		}
	})
}

// FuzzFile checks that no schema or framing crashes the reader, and that a file
// which reads without error gives the same records however it is split.
func FuzzFile(f *testing.F) {
	type loose struct {
		A *int
		S []string
		R *loose
		M map[string]float64
	}
	schema := recordOf("n.R", "a", `["null","int"]`, "s", `{"type":"array","items":{"type":"enum","name":"E","symbols":["X"]}}`,
		"r", `["null","R"]`, "m", `{"type":"map","values":{"type":"fixed","name":"D","size":2,"logicalType":"decimal","precision":3,"scale":1}}`)
	value := object{"a": 1, "s": []string{"X"}, "m": object{"k": "1.5"}}
	for codec, newCodec := range codecs {
		file := written(f, schema, []any{value, value}, ocf.WithCodec(newCodec()), ocf.WithBlockCount(1), ocf.WithSyncMarker([16]byte([]byte(marker))))
		f.Add(file, uint16(len(file)-20-len(codec)))
	}
	in := format.Avro[loose]()
	f.Fuzz(func(t *testing.T, file []byte, cut uint16) {
		// A few bytes can stand for a million empty records, so only the first are compared.
		first := func(cuts ...int) (seen []string, err error) {
			for _, s := range splittest.Cut("f", file, cuts...) {
				r, err := in.Open(s)
				for err == nil && len(seen) < 50 {
					var rec loose
					if err = r.Read(&rec); err == nil {
						text, _ := splittest.WriteAll(format.JSONLines[loose](), rec)
						seen = append(seen, string(text))
					} else {
						r.Last()
					}
				}
				if err != nil && err != io.EOF {
					return nil, err
				}
			}
			return seen, nil
		}
		whole, wholeErr := first()
		if parts, err := first(int(cut)); err == nil && len(parts) < 50 {
			require.NoError(t, wholeErr)
			require.Equal(t, whole, parts)
		}
	})
}
