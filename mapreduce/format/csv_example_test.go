package format_test

import (
	"io"
	"log"
	"math"
	"os"
	"strings"
	"time"

	"github.com/sluice/sluice/mapreduce/format"
)

func ExampleCSV() {
	type Order struct {
		ID       int `csv:"order no"`
		Day      time.Time
		Total    float64
		Discount *float64 // nil where the cell is empty
	}
	orders := format.CSV[Order]()

	const export = `Orders in March

Day;Shop;Order_No;Total;Discount
04.03.2024;"Mill; North";1;1.234,50;
19.03.2024;Quay;2;80;2,5
`
	// A job does the rest, given orders as its Input and Output.
	in, err := orders.Open(wholeText(export))
	if err != nil {
		log.Fatal(err)
	}
	out, err := orders.Create(os.Stdout)
	for order := new(Order); err == nil; {
		if err = in.Read(order); err == nil {
			err = out.Write(order)
		}
	}
	if err != io.EOF {
		log.Fatal(err)
	}
	if err := out.Close(); err != nil {
		log.Fatal(err)
	}
	// Output:
	// order no,Day,Total,Discount
	// 1,2024-03-04T00:00:00Z,1234.5,
	// 2,2024-03-19T00:00:00Z,80,2.5
}

// wholeText is a file as one split.
type wholeText string

func (wholeText) Name() string               { return "march.csv" }
func (wholeText) Bounds() (start, end int64) { return 0, math.MaxInt64 }

func (t wholeText) Open(offset int64) (io.Reader, error) {
	return strings.NewReader(string(t[offset:])), nil
}
