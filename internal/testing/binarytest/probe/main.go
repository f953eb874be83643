// Probe has the jobs that the tests of binaries need beyond the examples.
package main

import (
	"fmt"
	"iter"
	"log"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/flow"
	"github.com/sluice/sluice/mapreduce/format"
	"github.com/sluice/sluice/streaming"
)

type none = mapreduce.None

// version stands for the code: the tests change it with the linker.
var version = "1"

// script obeys each line: "emit" and two quoted strings, or another command.
type script struct {
	Counters *mapreduce.Counters `inject:""`
}

func (s *script) Map(line string, emit func(string, string)) error {
	switch verb, rest, _ := strings.Cut(line, " "); verb {
	case "emit":
		var key, value string
		_, err := fmt.Sscanf(rest, "%q %q", &key, &value)
		emit(key, value)
		return mapreduce.Bad(err)
	case "print":
		fmt.Println("debug")
		child := exec.Command("sh", "-c", "echo debug")
		child.Stdout = os.NewFile(1, "inherited")
		keep = append(keep, child)
		return child.Run()
	case "count":
		s.Counters.Get(rest).Add(1)
	case "sleep":
		d, err := time.ParseDuration(rest)
		fmt.Fprintln(os.Stderr, "sleeping")
		time.Sleep(d)
		return err
	case "exit":
		code, _ := strconv.Atoi(rest)
		os.Exit(code)
	case "panic":
		panic(rest)
	}
	return nil
}

// keep stops the collector from closing descriptor 1.
var keep []*exec.Cmd

// list shows exactly what arrived, and each partition's total.
type list struct{ keys int }

func (l *list) Reduce(key string, values iter.Seq[string], emit func(string, string)) error {
	l.keys++
	emit(strconv.QuoteToASCII(key), fmt.Sprintf("%+q", slices.Sorted(values)))
	return nil
}

func (l *list) Flush(emit func(string, string)) error {
	emit("keys", strconv.Itoa(l.keys))
	return nil
}

// located emits each line under its file, as a key with no value.
type located struct {
	Task mapreduce.Task `inject:""`
}

func (l *located) Map(line string, emit func(string, none)) error {
	emit(fmt.Sprintf("%s %+.20q %d", l.Task.File, line, len(line)), none{})
	return nil
}

type each[K, V any] struct{}

func (each[K, V]) Reduce(key K, values iter.Seq[V], emit func(K, V)) error {
	for v := range values {
		emit(key, v)
	}
	return nil
}

type note struct {
	ID   int
	Text string
}

type byID struct{}

func (byID) Map(n note, emit func(int, string)) error {
	emit(n.ID, n.Text)
	return nil
}

type tally struct{}

func (tally) Map(line string, emit func(string, int)) error {
	emit(line, 1)
	return nil
}

func (tally) Reduce(key string, counts iter.Seq[int], emit func(string, int)) error {
	emit(key, mapreduce.Sum(counts))
	return nil
}

type double struct{}

func (double) Map(p mapreduce.Pair[string, int], emit func(string, int)) error {
	emit(p.Key, 2*p.Value)
	return nil
}

// diamond multiplies each line's count by 10.
func diamond() *flow.Flow {
	f := flow.New("diamond")
	top := flow.Job(f, mapreduce.New("top", tally{}, tally{}))
	left := flow.Repeat(f, mapreduce.New("left", double{}, tally{}), top, 3, nil)
	right := flow.Job(f, mapreduce.MapOnly("right", double{}), top)
	gate := flow.Command(f, "gate", "sh", "-c", `test "$GATE" != shut`)
	flow.Job(f, mapreduce.ReduceOnly("bottom", tally{}), left, right.After(gate))
	return f
}

// daily gives each key of a script a folder.
func daily() *flow.Flow {
	f := flow.New("daily")
	flow.Job(f, mapreduce.MapOnly("days", &script{}).OutputBy(func(day, _ string) string { return day }))
	return f
}

type miswired struct {
	tally
	Clock fmt.Stringer `inject:""`
}

// leaky panics with its secret where nothing can recover.
type leaky struct {
	Token string `inject:""`
}

func (l *leaky) Map(string, func(string, string)) error {
	log.Println("about to panic")
	go panic("refused " + l.Token)
	select {}
}

func main() {
	if len(os.Args) > 1 && os.Args[1] == "map" {
		fmt.Println("debug", version) // even before Main
	}
	streaming.Main(
		mapreduce.New("script", &script{}, &list{}),
		mapreduce.New("ordered", &script{}, &list{}).SortValues(),
		mapreduce.New("lines", &located{}, each[string, none]{}),
		mapreduce.New("notes", byID{}, each[int, string]{}).Input(format.CSV[note]()).SortValues(),
		mapreduce.New("miswired", miswired{}, tally{}).Param("spare", 0, "unused"),
		mapreduce.MapOnly("leaky", &leaky{}).Secret("token", "a secret"),
		diamond(),
		daily(),
		flow.Job(flow.New("count"), mapreduce.New("top", tally{}, tally{})).Flow(),
		flow.Job(flow.New("faulty"), mapreduce.New("top", miswired{}, tally{})).Flow(),
	)
}
