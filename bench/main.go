//go:build linux

// Bench compares Sluice with what a user could pick instead. It makes the
// inputs, installs the peers, checks that all contenders give the same result,
// runs them in turn, and prints medians, ratios and peak memory.
//
//	go -C bench run . -movielens DIR [-only REGEXP] [-runs N]
//
// It needs Go, Python 3, Java 17, Maven, Debian's dict-gcide and about 25 GB of disk.
package main

import (
	"encoding/json"
	"errors"
	"flag"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"time"
)

var (
	dir       = flag.String("dir", filepath.Join(os.TempDir(), "sluice-bench"), "the `folder` for inputs, peers and outputs; what is there is reused")
	movieLens = flag.String("movielens", "../../shared/data/movielens", "the `folder` of MovieLens ml-latest-small")
	only      = flag.String("only", "", "run the races whose suite/name matches this `regexp`")
	skip      = flag.String("skip", "^$", "leave out the peers whose name matches this `regexp`")
	runs      = flag.Int("runs", 3, "how many times a contender runs, unless it is slow")
	long      = flag.Duration("long", 15*time.Second, "a contender whose first run takes this long does not run again")
	rows      = flag.Int("rows", fullRows, "the rows of the group-by tables; other inputs shrink in proportion")
	prepare   = flag.Bool("prepare", false, "only build the programs, install the peers and make the inputs")
	saved     = flag.Bool("saved", false, "run nothing, and report the latest result of each race")
	chart     = flag.String("chart", "", "draw the ratios to the fastest engine in this SVG `file`")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	*dir, *movieLens = must(filepath.Abs(*dir)), must(filepath.Abs(*movieLens))
	check(os.MkdirAll(*dir, 0o777))
	wanted := regexp.MustCompile(*only)
	if !*saved {
		build()
	}
	var results []result
	for _, r := range slices.Concat(engineRaces(), otherRaces(), pipeRaces(), workerRaces(), growthRaces(), scaleRaces(), hadoopRaces()) {
		switch {
		case !wanted.MatchString(r.name):
		case *prepare:
			r.contenders()
		case *saved:
			results = append(results, load(r.name)...)
		default:
			start := time.Now()
			results = append(results, save(r.run()))
			log.Printf("%s took %.0f s", r.name, time.Since(start).Seconds())
		}
	}
	check(stopEngines())
	report(results)
	if *chart != "" {
		check(os.WriteFile(*chart, []byte(draw(results)), 0o666))
	}
	if wanted.MatchString("micro") && !*prepare && !*saved {
		tool("go", "test", "-run=^$", "-bench=.", "-benchmem", "./di")
		tool("go", "-C", "..", "test", "-run=^$", "-bench=TenRecords", "./mapreduce/mrtest")
	}
	for _, r := range results {
		if slices.ContainsFunc(r.Timings, func(t timing) bool { return t.Failed }) {
			log.Fatalf("a contender failed, first in %s", r.Name)
		}
	}
}

func resultFile(race string) string { return in("results", strconv.Itoa(*rows), race+".json") }

func save(r result) result {
	check(os.MkdirAll(filepath.Dir(resultFile(r.Name)), 0o777))
	check(os.WriteFile(resultFile(r.Name), must(json.Marshal(r)), 0o666))
	return r
}

// load gives the latest result of a race, if it has one.
func load(race string) []result {
	data, err := os.ReadFile(resultFile(race))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	var r result
	check(json.Unmarshal(must(data, err), &r))
	return []result{r}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

// in gives a path in the working folder.
func in(elem ...string) string { return filepath.Join(append([]string{*dir}, elem...)...) }
