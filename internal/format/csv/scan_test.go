package csv

import (
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"
)

func benchmarkScan[T any](header string, row func(n func(int) int) string) func(*testing.B) {
	return func(b *testing.B) {
		const rows = 400_000
		var text strings.Builder
		text.WriteString(header)
		random := rand.New(rand.NewPCG(1, 2))
		for range rows {
			text.WriteString("\n" + row(random.IntN))
		}
		table, err := NewTable(reflect.TypeFor[T](), Options{Separator: ","})
		require.NoError(b, err)
		for rec := new(T); b.Loop(); {
			r, err := table.Open(&part{text: text.String(), end: math.MaxInt64})
			for err == nil {
				err = r.Read(unsafe.Pointer(rec))
			}
			require.ErrorIs(b, err, io.EOF)
		}
		b.ReportMetric(float64(b.Elapsed())/float64(b.N*rows), "ns/row")
	}
}

func BenchmarkScan(b *testing.B) {
	b.Run("two of four", benchmarkScan[struct {
		B int
		C float64
	}]("a,b,c,d", func(n func(int) int) string { return fmt.Sprintf("%d,%d,%d.5,%d", n(1e5), n(1e5), n(5), n(2e9)) }))
	b.Run("two of nine", benchmarkScan[struct {
		A string
		G int
	}]("a,b,c,d,e,f,g,h,i", func(n func(int) int) string {
		return fmt.Sprintf("id%03d,id%03d,id%010d,%d,%d,%d,%d,%d,%d.%06d", n(100), n(100), n(1e5), n(100), n(100), n(1e5), n(5), n(15), n(100), n(1e6))
	}))
}
