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
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"slices"
)

var (
	dir       = flag.String("dir", filepath.Join(os.TempDir(), "sluice-bench"), "the `folder` for inputs, peers and outputs; what is there is reused")
	movieLens = flag.String("movielens", "../../shared/data/movielens", "the `folder` of MovieLens ml-latest-small")
	only      = flag.String("only", "", "run the races whose suite/name matches this `regexp`")
	skip      = flag.String("skip", "^$", "leave out the peers whose name matches this `regexp`")
	runs      = flag.Int("runs", 5, "how many times each contender runs; one that takes over 15 seconds runs once")
	chart     = flag.String("chart", "", "draw the ratios to DuckDB in this SVG `file`")
	avroDuck  = flag.String("duckdb-avro", "", "a DuckDB `command` that has the avro extension, where INSTALL cannot fetch it")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	*dir, *movieLens = must(filepath.Abs(*dir)), must(filepath.Abs(*movieLens))
	check(os.MkdirAll(*dir, 0o777))
	wanted := regexp.MustCompile(*only)
	build()

	fmt.Println("| Race | Contender | Median s | Range | Peak MB | Against the first |\n|---|---|--:|--:|--:|--:|")
	var results []result
	for _, r := range slices.Concat(coreRaces(), pipeRaces(), wideRaces(), tpchRaces(), scaleRaces(), hadoopRaces()) {
		if wanted.MatchString(r.name) {
			results = append(results, r.run())
			results[len(results)-1].print()
		}
	}
	if *chart != "" {
		check(os.WriteFile(*chart, []byte(draw(results)), 0o666))
	}
	if wanted.MatchString("micro") {
		tool("go", "test", "-run=^$", "-bench=.", "-benchmem", "./di")
		tool("go", "-C", "..", "test", "-run=^$", "-bench=TenRecords", "./mapreduce/mrtest")
	}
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
