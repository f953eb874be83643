package value_test

import (
	"math"
	"reflect"
	"strconv"
	"testing"
	"time"
	"unsafe"

	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/value"
)

func parser[T any](t testing.TB) func(text string) (T, error) {
	tree, err := value.Describe(reflect.TypeFor[T](), value.Rules{View: value.Scalar})
	require.NoError(t, err)
	var v T
	return func(text string) (T, error) {
		err := tree.Root.Parse(unsafe.Pointer(&v), text)
		return v, err
	}
}

func FuzzNumbersMatchStrconv(f *testing.F) {
	for _, seed := range []string{"", ".", "1.2.3", "1.", "1,5", "-0", "+7", "-32768", "32768", "0.1234567890123456789", "16777217.5", "1e400", "-12345678.25"} {
		f.Add(seed)
	}
	wide, narrow, short := parser[float64](f), parser[float32](f), parser[int16](f)
	f.Fuzz(func(t *testing.T, text string) {
		got64, err64 := wide(text)
		got32, err32 := narrow(text)
		got16, err16 := short(text)
		want, err := strconv.ParseFloat(text, 64)
		require.True(t, (err == nil) == (err64 == nil) && math.Float64bits(want) == math.Float64bits(got64))
		want, err = strconv.ParseFloat(text, 32)
		require.True(t, (err == nil) == (err32 == nil) && math.Float32bits(float32(want)) == math.Float32bits(got32))
		whole, err := strconv.ParseInt(text, 10, 16)
		require.True(t, err != nil && err16 != nil || err == nil && err16 == nil && whole == int64(got16))
	})
}

func BenchmarkScalarsBesideLibraries(b *testing.B) {
	integer, float := parser[int](b), parser[float64](b)
	for _, c := range []struct {
		text          string
		ours, library func(string) error
	}{
		{"1583280000", failure(integer), failure(strconv.Atoi)},
		{"1234.56", failure(float), failure(func(s string) (float64, error) { return strconv.ParseFloat(s, 64) })},
		{
			"2024-01-31T12:05:00Z", failure(func(s string) (time.Time, error) { return value.ParseTime(s, "", 0) }),
			failure(func(s string) (time.Time, error) { return time.Parse(time.RFC3339, s) }),
		},
		{
			"2024-01-31 12:05:00", failure(func(s string) (time.Time, error) { return value.ParseTime(s, "", 0) }),
			failure(func(s string) (time.Time, error) { return time.Parse(time.DateTime, s) }),
		},
	} {
		for name, parse := range map[string]func(string) error{"ours": c.ours, "library": c.library} {
			b.Run(c.text+"/"+name, func(b *testing.B) {
				for b.Loop() {
					if err := parse(c.text); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}

func failure[T any](parse func(string) (T, error)) func(string) error {
	return func(text string) error {
		_, err := parse(text)
		return err
	}
}

func TestEveryDayIsReadAsPackageTimeWritesIt(t *testing.T) {
	for day := time.Date(0, 1, 1, 0, 0, 0, 0, time.UTC); day.Year() < 10000; day = day.AddDate(0, 0, 1+day.Year()/2500*96) {
		if got, err := value.ParseTime(day.Format(time.DateOnly), "", 0); err != nil || !got.Equal(day) {
			t.Fatalf("%s is read as %s, %v", day, got, err)
		}
	}
	for _, text := range []string{"1900-02-29", "2023-04-31", "2023-12-32", "2o23-01-01", "2023-01-0x", "2023-01-01T1x:00:00"} {
		_, err := value.ParseTime(text, "", 0)
		require.Error(t, err, text)
	}
}
