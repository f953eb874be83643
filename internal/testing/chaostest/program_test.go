package chaostest

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/testing/testjob"
	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/flow"
	"github.com/sluice/sluice/mapreduce/format"
	"github.com/sluice/sluice/mapreduce/local"
)

type pair = mapreduce.Pair[string, int]

// program is a random job, or a flow that starts with it, and how it is run.
type program struct {
	Kind, Format, Compress      string
	Flow, Loop, TwoReaders      bool
	Folders, ReplaceFolders     bool
	TotalOrder, Lenient         bool
	Workers, Reducers, Parallel int
	Memory                      int64
}

var formats = map[string]format.Format[pair]{"csv": format.CSV[pair](), "jsonl": format.JSONLines[pair](), "avro": format.Avro[pair]()}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func oneIn(r *rand.Rand, n int) bool { return r.IntN(n) == 0 }

func newProgram(r *rand.Rand) program {
	p := program{
		Kind: pick(r, "map", "sum", "combine", "sort", "join"), Format: pick(r, "", "", "csv", "jsonl", "avro"),
		Compress: pick(r, "", "", "", "", "gzip", "zstd"), Flow: oneIn(r, 3), Loop: oneIn(r, 3), TwoReaders: oneIn(r, 2),
		Folders: oneIn(r, 2), TotalOrder: oneIn(r, 5), Lenient: oneIn(r, 3),
		Workers: pick(r, 1, 2, 7), Reducers: pick(r, 1, 2, 5), Parallel: pick(r, 1, 4), Memory: pick[int64](r, 1<<10, 64<<10, 64<<20),
	}
	p.ReplaceFolders = p.Folders && !p.Flow && !oneIn(r, 3)
	return p
}

// day is the folder of a key such as "d2-17".
func day(key string, _ int) string { return key[:2] }

// mix depends on the order of the values.
func mix(values iter.Seq[int]) (h int) {
	for v := range values {
		h = (h*31 + v) % 1_000_003
	}
	return h
}

// reference is what the first job makes of the input.
func reference(kind string, in input) (out []pair) {
	groups := map[string][]int{}
	for name, records := range in {
		for _, p := range records {
			if kind == "join" && strings.HasPrefix(name, "right/") {
				p.Value = -p.Value
			}
			if p.Key != badKey {
				out, groups[p.Key] = append(out, p), append(groups[p.Key], p.Value)
			}
		}
	}
	if kind == "map" {
		return out
	}
	out = nil
	for key, values := range groups {
		slices.Sort(values)
		fold := map[bool]func(iter.Seq[int]) int{true: mix, false: mapreduce.Sum[int]}[kind == "sort"]
		out = append(out, pair{Key: key, Value: fold(slices.Values(values))})
	}
	return out
}

// result is the folder that holds the program's result, below its output.
func (p program) result() string { return map[bool]string{true: "/last"}[p.Flow] }

// want is what that folder must hold after a run on in, as "folder key value".
func (p program) want(in input) (lines []string) {
	out := reference(p.Kind, in)
	if p.Flow {
		steps := input{"first": out}
		if p.Loop {
			steps = input{"loop": slices.Repeat(out, 4)} // doubled twice
		}
		if p.TwoReaders {
			steps["second"] = reference("map", in)
		}
		out = reference("sum", steps)
	}
	for _, o := range out {
		lines = append(lines, fmt.Sprint(map[bool]string{true: day(o.Key, 0), false: "."}[p.Folders], " ", o.Key, " ", o.Value))
	}
	return slices.Sorted(slices.Values(lines))
}

func parser(sign int, call func() error) mapreduce.Mapper[string, string, int] {
	return testjob.Map(func(line string, emit func(string, int)) error {
		key, number, _ := strings.Cut(line, " ")
		if key == badKey {
			return mapreduce.Bad(errors.New("no key"))
		}
		value, err := strconv.Atoi(strings.TrimSpace(number))
		emit(key, sign*value)
		if value%16 == 0 {
			err = errors.Join(err, call())
		}
		return err
	})
}

var (
	mixer = testjob.Reduce(func(key string, values iter.Seq[int], emit func(string, int)) error {
		emit(key, mix(values))
		return nil
	})
	doubler = testjob.Map(func(p pair, emit func(string, int)) error {
		emit(p.Key, 2*p.Value)
		return nil
	})
)

// run runs the program on the folder in. Its mappers use call now and then.
func (p program) run(ctx context.Context, in string, opts mapreduce.Options, call func() error) (bad int64, err error) {
	opts.Input, opts.Compress, opts.Reducers = []string{in}, p.Compress, p.Reducers
	if p.Lenient {
		opts.MaxBad = 1 << 20
	}
	left, sum := parser(1, call), testjob.Sum[string]()
	switch p.Kind {
	case "map":
		return runWith(ctx, p, mapreduce.MapOnly("first", left), opts, left)
	case "combine":
		return runWith(ctx, p, mapreduce.New("first", left, sum).Combine(mapreduce.Add), opts, left)
	case "sort":
		return runWith(ctx, p, mapreduce.New("first", left, mixer).SortValues(), opts, left)
	case "join":
		opts.Sources = map[string][]string{"left": {in + "/left"}, "right": {in + "/right"}}
		if !p.Flow || !p.TwoReaders {
			opts.Input = nil
		}
		return runWith(ctx, p, mapreduce.Join("first", sum, mapreduce.From("left", nil, left), mapreduce.From("right", nil, parser(-1, call))), opts, left)
	}
	return runWith(ctx, p, mapreduce.New("first", left, sum), opts, left)
}

func withOutput[I any](p program, job *mapreduce.Job[I, string, int, string, int]) *mapreduce.Job[I, string, int, string, int] {
	if p.Format != "" {
		job.Output(formats[p.Format])
	}
	if p.Folders {
		job.OutputBy(day)
	}
	return job
}

func runWith[I any](ctx context.Context, p program, first *mapreduce.Job[I, string, int, string, int], opts mapreduce.Options,
	second mapreduce.Mapper[string, string, int],
) (bad int64, err error) {
	const group, counter = "Sluice framework", "bad records"
	engine := local.Engine{Workers: p.Workers, Memory: p.Memory}
	if p.TotalOrder && p.Kind != "map" {
		first.TotalOrder()
	}
	if !p.Flow {
		if p.Kind == "map" {
			opts.Reducers = 0
		}
		result, err := engine.Run(ctx, withOutput(p, first), opts)
		return result.Counters[group][counter], err
	}
	f := flow.New("chaos")
	from := []*flow.Step[pair]{flow.Job(f, first)}
	if p.Loop {
		from[0] = flow.Repeat(f, mapreduce.MapOnly("loop", doubler), from[0], 2, nil)
	}
	if p.TwoReaders {
		from = append(from, flow.Job(f, mapreduce.MapOnly("second", second)).Retry(1, 0))
	}
	flow.Job(f, withOutput(p, mapreduce.ReduceOnly("last", testjob.Sum[string]())), from...)
	statuses, err := f.Run(ctx, engine, flow.Options{Options: opts, Parallel: p.Parallel})
	if err != nil {
		return 0, err
	}
	return statuses[0].Counters[group][counter], nil
}
