package format_test

import (
	"context"
	"fmt"
	"io"
	"iter"
	"log"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/format"
	"github.com/sluice/sluice/mapreduce/local"
)

type Sale struct {
	Shop   string
	Cents  int     `json:"amount" avro:"amount"`
	Coupon *string // nil where it is null or missing
}

type ByShop struct{}

func (*ByShop) Map(s Sale, emit mapreduce.Emit[string, int]) error {
	emit(s.Shop, s.Cents)
	return nil
}

type Total struct{}

func (*Total) Reduce(shop string, cents iter.Seq[int], emit mapreduce.Emit[string, int]) error {
	emit(shop, mapreduce.Sum(cents))
	return nil
}

const sales = `{"shop": "north", "amount": 250, "till": 3}
{"shop": "south", "amount": 100, "coupon": "SPRING"}
{"shop": "north", "amount": 50}
`

// runOn runs a job on text, and prints the result or the error.
func runOn(job mapreduce.AnyJob, text string) {
	opts := mapreduce.Options{Input: []string{"-"}, Stdin: strings.NewReader(text), Stdout: os.Stdout}
	if _, err := (local.Engine{}).Run(context.Background(), job, opts); err != nil {
		fmt.Println(err)
	}
}

func ExampleJSONLines() {
	job := mapreduce.New("sales", &ByShop{}, &Total{}).
		Input(format.JSONLines[Sale]()).
		Output(format.JSONLines[mapreduce.Pair[string, int]]())
	runOn(job, sales)
	// Output:
	// {"key":"north","value":300}
	// {"key":"south","value":100}
}

// One job writes pairs, and the next reads them.
func ExampleAvro() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	between := filepath.Join(dir, "pairs")

	pairs := format.Avro[mapreduce.Pair[string, int]]()
	first := mapreduce.MapOnly("shops", &ByShop{}).Input(format.JSONLines[Sale]()).Output(pairs)
	second := mapreduce.ReduceOnly("totals", &Total{}).Input(pairs)

	ctx, engine := context.Background(), local.Engine{}
	_, err = engine.Run(ctx, first, mapreduce.Options{Input: []string{"-"}, Stdin: strings.NewReader(sales), Output: between})
	if err == nil {
		_, err = engine.Run(ctx, second, mapreduce.Options{Input: []string{between}, Stdout: os.Stdout})
	}
	fmt.Println(err)
	// Output:
	// north	300
	// south	100
	// <nil>
}

func ExampleLines() {
	receipts := format.Lines(func(line string) (Sale, error) {
		shop, amount, _ := strings.Cut(line, "=")
		cents, err := strconv.Atoi(amount)
		return Sale{Shop: shop, Cents: cents}, err
	})
	runOn(mapreduce.New("sales", &ByShop{}, &Total{}).Input(receipts), "north=250\nnorth=50\n")
	// Output: north	300
}

type Length struct{}

func (*Length) Map(f format.File, emit mapreduce.Emit[mapreduce.None, int]) error {
	emit(mapreduce.None{}, len(f.Text))
	return nil
}

func ExampleWholeFile() {
	runOn(mapreduce.MapOnly("length", &Length{}).Input(format.WholeFile()), "two\nlines\n")
	// Output: 10
}

// Fixed is a format of 8-byte records: five for the shop, and three digits.
type Fixed struct{}

const width = 8

func (Fixed) Splitting() mapreduce.Splitting { return mapreduce.ByOffset }

// Open takes the records that start inside the split.
func (Fixed) Open(s mapreduce.Split) (mapreduce.Reader[Sale], error) {
	start, end := s.Bounds()
	first := (start + width - 1) / width * width
	file, err := s.Open(first)
	return &fixedReader{file: file, next: first, end: end}, err
}

type fixedReader struct {
	file      io.Reader
	next, end int64
	last      [width]byte
}

func (r *fixedReader) Read(sale *Sale) error {
	if r.next >= r.end {
		return io.EOF
	}
	r.next += width
	if _, err := io.ReadFull(r.file, r.last[:]); err != nil {
		return err // io.EOF at the end; half a record fails the job
	}
	cents, err := strconv.Atoi(string(r.last[5:]))
	*sale = Sale{Shop: string(r.last[:5]), Cents: cents}
	return mapreduce.Bad(err)
}

func (r *fixedReader) Last() (place, text string) {
	return fmt.Sprint("record ", r.next/width), string(r.last[:])
}

func Example_yourOwn() {
	runOn(mapreduce.New("sales", &ByShop{}, &Total{}).Input(Fixed{}), "north250south100north050")
	// Output:
	// north	300
	// south	100
}
