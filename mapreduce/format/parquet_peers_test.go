package format_test

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/testing/peertest"
)

type peerRow struct {
	ID     int64
	Small  int8
	Hash   uint64
	Flag   bool
	Ratio  float32
	Name   string
	Note   *string
	Raw    []byte
	At     time.Time
	Day    time.Time       `parquet:",date"`
	Price  decimal.Decimal `decimal:"9,2"`
	Total  string          `decimal:"30,4"`
	Tags   []*string
	Counts map[string]int
	Point  *struct{ X, Y *float64 }
}

// peersCopy has peers check a file of ours and write it again, and reads their copies.
func peersCopy(t *testing.T, python func(args ...string), peers ...string) {
	want := make([]peerRow, 40_000)
	for i := range want {
		want[i] = peerRow{
			ID: int64(i), Small: int8(-i), Hash: math.MaxUint64 - uint64(i), Flag: i%3 == 1, Ratio: float32(i) / 4, Name: fmt.Sprint("é", i%10),
			At: time.UnixMicro(int64(i) - 1e6).UTC(), Day: time.Date(2027, 1, 1+i%9, 0, 0, 0, 0, time.UTC),
			Price: decimal.New(int64(i)-100, -2), Total: fmt.Sprintf("12345678901234567890.%04d", i%1e4),
		}
		if r := &want[i]; i%2 == 0 {
			r.Note = new(fmt.Sprint(i))
		} else {
			r.Raw, r.Tags, r.Counts, r.Point = []byte{0xff, byte(i)}, []*string{new("a"), nil}, map[string]int{"k": i}, &struct{ X, Y *float64 }{X: new(1.5)}
		}
	}
	want[2].Raw, want[2].Tags, want[2].Counts = []byte{}, []*string{}, map[string]int{}
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "sluice.parquet"), parquetOf(t, want...), 0o600))
	python(append([]string{filepath.Join("testdata", "peers.py"), dir}, peers...)...)
	for _, peer := range peers {
		file, err := os.ReadFile(filepath.Join(dir, peer+".parquet"))
		require.NoError(t, err)
		got, bad, err := readParquet[peerRow](file)
		require.NoError(t, err, peer)
		require.Empty(t, bad, peer)
		require.Len(t, got, len(want), peer)
		for i := range want {
			require.True(t, want[i].Price.Equal(got[i].Price), "%s, row %d", peer, i)
			got[i].Price = want[i].Price
			require.Equal(t, want[i], got[i], peer)
		}
	}
}

func TestParquetAgreesWithPyarrowDuckDBAndPolars(t *testing.T) {
	peertest.Python(t, "-c", "") // skips before the rows are made
	peersCopy(t, func(args ...string) { peertest.Python(t, args...) }, "pyarrow", "duckdb", "polars")
}

func TestDurationsFromPyarrowAndPolarsKeepTheirUnit(t *testing.T) {
	type row struct {
		Counts    map[string]int
		S, Ms, Us time.Duration //nolint:staticcheck // the columns' names
		Ns        *time.Duration
		Laps      []struct{ Took time.Duration }
	}
	dir := t.TempDir()
	peertest.Python(t, filepath.Join("testdata", "durations.py"), dir)
	const d = 5 * time.Second
	for _, peer := range []string{"pyarrow", "polars"} {
		file, err := os.ReadFile(filepath.Join(dir, peer+".parquet"))
		require.NoError(t, err)
		got, _, err := readParquet[row](file)
		require.NoError(t, err, peer)
		require.Equal(t, []row{{map[string]int{"k": 1}, d, d, d, new(d), []struct{ Took time.Duration }{{d}}}}, got, peer)
		_, _, err = readParquet[struct{ Us int64 }](file)
		require.ErrorContains(t, err, "the file's duration does not fit the type int64; use time.Duration", peer)
	}
}

func TestParquetAgreesWithSpark(t *testing.T) {
	python := os.Getenv("SLUICE_PYSPARK")
	if python == "" {
		t.Skip("set SLUICE_PYSPARK to a Python that has pyspark")
	}
	peersCopy(t, func(args ...string) {
		cmd := exec.CommandContext(t.Context(), python, args...)
		cmd.Env = append(os.Environ(), "SPARK_LOCAL_IP=127.0.0.1")
		out, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s", out)
	}, "spark")
}
