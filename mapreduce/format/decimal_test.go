package format_test

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/testing/splittest"
	"github.com/sluice/sluice/mapreduce/format"
)

func decimalFormats[T any]() map[string]format.Format[T] {
	return map[string]format.Format[T]{
		"parquet": format.Parquet[T](), "avro": format.Avro[T](), "json": format.JSONLines[T](),
		"csv": format.CSV[T](), "csv with a decimal comma": format.CSV[T](format.Decimal(',')),
	}
}

func TestDecimalsOfEveryWidthReadBackInEveryFormat(t *testing.T) {
	type row struct {
		Short  decimal.Decimal    `decimal:"9,3"`
		Long   *decimal.Decimal   `decimal:"18,2"`
		Wide   big.Rat            `decimal:"38,10"`
		Text   string             `decimal:"20,0"`
		Float  float64            `decimal:"12,2"`
		List   []*decimal.Decimal `decimal:"76,30"`
		Cents  int64              `decimal:"18,2,unscaled"`
		Mills  *int32             `decimal:"9,3,unscaled"`
		Micros []int64            `decimal:"30,6,unscaled"`
	}
	random := rand.New(rand.NewPCG(1, 1))
	draw := func(precision int, scale int32) *decimal.Decimal {
		text := []byte{"+-"[random.IntN(2)]}
		for range min(precision, 1+random.IntN(precision+5)) {
			text = append(text, "09909912345678"[random.IntN(14)])
		}
		return new(decimal.RequireFromString(string(text)).Shift(-scale))
	}
	want := []row{{Text: "0"}}
	for range 1500 {
		want = append(want, row{*draw(9, 3), draw(18, 2), *draw(38, 10).Rat(), draw(20, 0).String(), draw(12, 2).InexactFloat64(), []*decimal.Decimal{draw(76, 30), nil},
			draw(18, 0).IntPart(), new(int32(draw(9, 0).IntPart())), []int64{draw(18, 0).IntPart(), math.MinInt64}})
	}
	for name, f := range decimalFormats[row]() {
		t.Run(name, func(t *testing.T) {
			file, err := splittest.WriteAll(f, want...)
			require.NoError(t, err)
			got, bad, err := splittest.ReadAll(f, splittest.Cut("f", file)...)
			require.NoError(t, err)
			require.Empty(t, bad)
			assert.Empty(t, cmp.Diff(want, got, cmpopts.EquateEmpty(), cmp.Comparer(func(a, b big.Rat) bool { return a.Cmp(&b) == 0 })))
		})
	}
}

type priced[T any] struct {
	Price T `decimal:"5,2"`
}

func TestADecimalIsABareNumberInText(t *testing.T) {
	type row = priced[decimal.Decimal]
	for name, want := range map[string]string{"json": `{"Price":-1.50}` + "\n", "csv": "Price\n-1.50\n"} {
		file, err := splittest.WriteAll(decimalFormats[row]()[name], row{decimal.New(-15, -1)})
		require.NoError(t, err)
		assert.Equal(t, want, string(file))
	}
	got, bad, err := splittest.ReadAll(format.JSONLines[priced[string]](), splittest.Cut("f", []byte(
		`{"price":0.10000000000000000001}`+"\n"+`{"price":"2.5"}`+"\n"+`{"price":12e2}`+"\n"+`{"price":1e999999}`+"\n"+`{"price":null}`))...)
	require.NoError(t, err)
	assert.Equal(t, []priced[string]{{"0.10000000000000000001"}, {"2.5"}, {"1200"}}, got)
	assert.Len(t, bad, 2)
}

func refusedEverywhere[T any](t *testing.T, price T, want string) {
	for name, f := range decimalFormats[priced[T]]() {
		_, err := splittest.WriteAll(f, priced[T]{price})
		assert.ErrorContains(t, err, want, name)
	}
}

func TestADecimalIsNeverRoundedOrCut(t *testing.T) {
	refusedEverywhere(t, decimal.New(1005, -3), "\"1.005\" does not fit `decimal:\"5,2\"`: it has more places")
	refusedEverywhere(t, decimal.New(-1, 3), "it has more digits")
	refusedEverywhere(t, decimal.New(1, 1<<30), "past the limit")
	refusedEverywhere(t, big.NewRat(1, 3), "it has more places")
	refusedEverywhere(t, 0.125, "it has more places")
	refusedEverywhere(t, "much", "not a number")
	refusedEverywhere(t, 150, "has a `decimal` tag, which is for")
	assert.ErrorContains(t, format.Parquet[struct {
		Price float64 `decimal:"2,5"`
	}]().Check(), "such as 12,2")
}

func TestAnUnscaledIntegerCountsTheUnitOfItsTagWhateverTheFileHas(t *testing.T) {
	type cents struct {
		Price int32 `decimal:"9,2,unscaled"`
	}
	type same struct {
		Price string `decimal:"9,2"`
	}
	type wider struct {
		Price string `decimal:"18,2"`
	}
	type finer struct {
		Price string `decimal:"38,4"`
	}
	type whole struct{ Price int }
	readsAs(t, []same{{"1.50"}, {"-0.07"}}, []cents{{150}, {-7}})
	readsAs(t, []wider{{"-21474836.48"}, {"21474836.48"}}, []cents{{math.MinInt32}}, "out of range")
	readsAs(t, []finer{{"1.5"}, {"1.505"}, {"1e30"}}, []cents{{150}}, "it has more places", "out of range")
	readsAs(t, []whole{{150}}, []cents{{15000}})

	file, err := splittest.WriteAll(format.CSV[cents](), cents{-150})
	require.NoError(t, err)
	assert.Equal(t, "Price\n-1.50\n", string(file))
	_, err = splittest.WriteAll(format.Parquet[cents](), cents{1e9})
	require.ErrorContains(t, err, "it has more digits")
	assert.ErrorContains(t, format.Parquet[struct {
		Price float64 `decimal:"9,2,unscaled"`
	}]().Check(), "which is for a signed integer")
}

// readsAs writes rows in every format, and reads them as another type.
func readsAs[W, R any](t *testing.T, rows []W, want []R, causes ...string) {
	t.Helper()
	for name, f := range decimalFormats[W]() {
		file, err := splittest.WriteAll(f, rows...)
		require.NoError(t, err, name)
		got, bad, err := splittest.ReadAll(decimalFormats[R]()[name], splittest.Cut("f", file)...)
		require.NoError(t, err, name)
		assert.Equal(t, want, got, name)
		require.Len(t, bad, len(causes), name)
		for i, cause := range causes {
			assert.Contains(t, fmt.Sprint(bad[i]), cause, name)
		}
	}
}
