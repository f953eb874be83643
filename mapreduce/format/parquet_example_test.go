package format_test

import (
	"context"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/shopspring/decimal"

	"github.com/sluice/sluice/internal/testing/splittest"
	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/format"
	"github.com/sluice/sluice/mapreduce/local"
)

type Purchase struct {
	Placed time.Time       // a timestamp of any unit, or a date
	Total  decimal.Decimal `decimal:"12,2"`
	Note   *string         `parquet:"comment"` // nil where it is null or missing
}

type ByYear struct{}

func (*ByYear) Map(p Purchase, emit mapreduce.Emit[int, string]) error {
	emit(p.Placed.Year(), p.Total.String())
	return nil
}

func ExampleParquet() {
	job := mapreduce.MapOnly("years", &ByYear{}).Input(format.Parquet[Purchase]())

	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Print(err)
		return
	}
	defer func() { _ = os.RemoveAll(dir) }()
	file, err := splittest.WriteAll(format.Parquet[Purchase](), Purchase{Placed: time.Unix(1.8e9, 0), Total: decimal.New(1999, -2)})
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, "a.parquet"), file, 0o600)
	}
	if err == nil {
		_, err = local.Engine{}.Run(context.Background(), job, mapreduce.Options{Input: []string{dir}, Stdout: os.Stdout})
	}
	if err != nil {
		log.Print(err)
	}
	// Output: 2027	19.99
}
