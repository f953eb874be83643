package format_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/testing/splittest"
	"github.com/sluice/sluice/mapreduce/format"
)

type allOptional struct {
	Coupon *string
	Tags   []string
}

func TestAFileWithNoneOfTheFieldsIsRefused(t *testing.T) {
	type other struct{ City string }
	for name, out := range allFormats[other]() {
		file, err := splittest.WriteAll(out, other{"Oslo"}, other{"Rome"})
		require.NoError(t, err)
		for cut := range len(file) {
			_, _, err = splittest.ReadAll(allFormats[allOptional]()[name], splittest.Cut("f", file, cut)...)
			require.ErrorContains(t, err, "Coupon", name)
		}

		type withFolder struct{ Day, Coupon *string }
		if got, _, err := splittest.ReadAll(allFormats[withFolder]()[name], splittest.Cut("day=1/f", file)...); name != "CSV" {
			require.NoError(t, err, name)
			assert.Equal(t, []withFolder{{Day: new("1")}, {Day: new("1")}}, got, name)
		}
	}
}

func TestJSONNeedsOneFittingKeyInAFile(t *testing.T) {
	for file, records := range map[string]int{
		"{\"a\":1}\n{\"a\":2}\n{\"coupon\":null}\n{\"a\":3}\n": 4,
		"{}\n{}\n":                             2,
		"[{\"a\":1},\n{\"tags\":[]}]":          2,
		"[{\"a\":1},\n{\"a\":2}]":              0,
		"{\"a\":1}\n{\"a\":{\"coupon\":\"\"}}": 0,
	} {
		for cut := range len(file) {
			got, _, err := splittest.ReadAll(format.JSONLines[allOptional](), splittest.Cut("f", []byte(file), cut)...)
			if records == 0 {
				require.ErrorContains(t, err, "none of the struct's fields (Coupon, Tags) is among the file's (a)", file)
			} else {
				require.NoError(t, err, file)
				require.Len(t, got, records, file)
			}
		}
	}
}

func TestBytea(t *testing.T) {
	type row struct {
		ID   int
		Data []byte
	}
	dump := []format.CSVOption{format.NoQuotes(), format.Escape('\\'), format.Null(`\N`)}
	want := []row{{1, []byte{1, 0xfe}}, {2, []byte{}}, {3, nil}}
	for file, options := range map[string][]format.CSVOption{
		"ID,Data\n1,\\x01fe\n2,\\x\n3,\n":        {format.Null("")},
		"ID,Data\n1,\\\\x01fe\n2,\\\\x\n3,\\N\n": dump,
	} {
		split := func(file string) []byte { return []byte(file + strings.Repeat("\n", 100)) }
		_, bad, err := splittest.ReadAll(format.CSV[row](options...), splittest.Cut("f", split(file))...)
		require.NoError(t, err)
		require.Len(t, bad, 2)
		assert.ErrorContains(t, bad[0].Err, "format.HexBytes()")

		hex := format.CSV[row](append(options, format.HexBytes())...)
		got, bad, err := splittest.ReadAll(hex, splittest.Cut("f", split(file+"4,text"))...)
		require.NoError(t, err)
		assert.Equal(t, want, got)
		assert.Len(t, bad, 1)
		written, err := splittest.WriteAll(hex, want...)
		require.NoError(t, err)
		assert.Equal(t, file, string(written))

		plain, lookalike := format.CSV[row](options...), []row{{1, []byte(`\x01fe`)}, {2, []byte(`\xyz`)}}
		written, err = splittest.WriteAll(plain, lookalike...)
		require.NoError(t, err)
		got, _, err = splittest.ReadAll(plain, splittest.Cut("f", written)...)
		require.NoError(t, err)
		assert.Equal(t, lookalike, got)
	}
}
