package format_test

import (
	"io"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/testing/splittest"
	"github.com/sluice/sluice/mapreduce"
)

type visit struct {
	User   int
	Page   string
	Score  float64
	Paid   bool
	When   time.Time
	Parent *int
}

func visits(n int) []visit {
	random := rand.New(rand.NewPCG(1, 2))
	all := make([]visit, n)
	for i := range all {
		all[i] = visit{
			random.IntN(1e6), "/films/année/"[:1+random.IntN(6)], float64(random.IntN(500)) / 100,
			i%3 == 0, time.Unix(1e9+random.Int64N(1e9), 0).UTC(), &i,
		}
	}
	return all
}

func drain[T any](t testing.TB, in mapreduce.Input[T], file []byte) (n int) {
	r, err := in.Open(splittest.Cut("f", file)[0])
	for rec := new(T); err == nil; n++ {
		err = r.Read(rec)
	}
	require.Equal(t, io.EOF, err)
	return n - 1
}

func pour[T any](t testing.TB, out mapreduce.Output[T], records []T) {
	w, err := out.Create(io.Discard)
	for i := 0; err == nil && i < len(records); i++ {
		err = w.Write(&records[i])
	}
	require.NoError(t, err)
	require.NoError(t, w.Close())
}

// What is left is blocks, and one allocation for every 128 pointers.
func TestNoAllocationPerRecord(t *testing.T) {
	records := visits(50_000)
	for name, f := range bothFormats[visit]() {
		file, err := splittest.WriteAll(f, records...)
		require.NoError(t, err)
		assert.Less(t, testing.AllocsPerRun(1, func() { assert.Equal(t, len(records), drain(t, f, file)) }), 2500.0, name)
		assert.Less(t, testing.AllocsPerRun(1, func() { pour(t, f, records) }), 250.0, name)
	}
}

func BenchmarkFormats(b *testing.B) {
	records := visits(100_000)
	for name, f := range bothFormats[visit]() {
		file, err := splittest.WriteAll(f, records...)
		require.NoError(b, err)
		for what, run := range map[string]func(*testing.B){
			"read":  func(b *testing.B) { drain(b, f, file) },
			"write": func(b *testing.B) { pour(b, f, records) },
		} {
			b.Run(name+"/"+what, func(b *testing.B) {
				b.SetBytes(int64(len(file)))
				for b.Loop() {
					run(b)
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(records)), "ns/record")
			})
		}
	}
}
