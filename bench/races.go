//go:build linux

package main

import (
	"os"
	"runtime"
	"slices"
	"strconv"
)

func words(times int, args ...string) contender {
	return sluice("wordcount", append(args, "-input", wordsFile(times))...)
}

func years(times int, args ...string) contender {
	return sluice("movies", append([]string{"years", "-movies", moviesFile(), "-input", ratingsFile(times)}, args...)...)
}

func gaps(times int, args ...string) contender {
	return sluice("movies", append([]string{"gaps", "-input", ratingsFile(times)}, args...)...)
}

func cores() string { return strconv.Itoa(runtime.NumCPU()) }

// engineRaces set run against DuckDB, Polars, ClickHouse and DataFusion.
func engineRaces() []race {
	return slices.Concat(coreRaces(), wideRaces(), groupRaces(), writeRaces(), tpchRaces())
}

// fourPlaces allows for a mean that Sluice rounds and the engines do not.
const fourPlaces = 0.5e-4

func ratingsAndMovies() tables { return tables{"ratings": ratingsFile(250), "movies": moviesFile()} }

func coreRaces() []race {
	return []race{
		{name: "core/words", contenders: func() []contender { return against(words(10), "words", tables{"lines": wordsFile(10)}) }},
		{name: "core/years", numbers: 1, rounding: fourPlaces, contenders: func() []contender { return against(years(250), "years", ratingsAndMovies()) }},
		{name: "core/gaps", contenders: func() []contender { return against(gaps(250), "gaps", tables{"ratings": ratingsFile(250)}) }},
		{name: "sort/total", ordered: 1, numbers: 1, contenders: func() []contender {
			return against(sluice("jobs", "sort", "-input", ratingsFile(250), "-reducers", "4"), "total_sort", tables{"ratings": ratingsFile(250)})
		}},
		{name: "sort/by-date", numbers: 1, contenders: func() []contender {
			return against(sluice("jobs", "by-date", "-input", ratingsFile(250), "-reducers", cores()), "by_date", tables{"ratings": ratingsFile(250)})
		}},
	}
}

func wideRaces() []race {
	wide := func(name, job, query, table string, input func() string) race {
		return race{name: "wide/" + name, contenders: func() []contender {
			return against(sluice("jobs", job, "-input", input()), query, tables{table: input()})
		}}
	}
	events := func() string { return eventsFile(5e6) }
	as := func(format string) func() string { return func() string { return eventsAs(format) } }
	return []race{
		wide("json-lines", "kinds-json", "payments", "payments", as("jsonl")),
		wide("avro", "kinds-avro", "payments", "payments", as("avro")),
		wide("gzip", "kinds", "kinds", "events", as("csv.gz")),
		wide("quoted-csv", "reviews", "reviews", "reviews", reviewsFile),
		wide("struct-keys", "struct-keys", "struct_keys", "events", events),
		wide("long-keys", "long-keys", "long_keys", "events", events),
		wide("distinct-keys", "distinct-keys", "distinct_keys", "events", events),
		wide("huge-key", "huge-key", "huge_key", "events", events),
		wide("rich-values", "rich-values", "rich_values", "events", events),
		wide("map-only", "filter", "map_only", "events", events),
		{name: "wide/join", numbers: 1, rounding: fourPlaces, contenders: func() []contender {
			return against(sluice("movies", "titles", "-movies", moviesFile(), "-ratings", ratingsFile(250)), "titles", ratingsAndMovies())
		}},
		{name: "wide/small-files", contenders: func() []contender {
			return against(sluice("wordcount", "-input", smallFiles()), "words", tables{"lines": smallFiles()})
		}},
	}
}

// otherRaces set run against whole processes.
func otherRaces() []race {
	return []race{
		{name: "start/ten-lines", contenders: func() []contender {
			path := made("ten.txt", func(path string) { tool("sh", "-c", `head -10 "$0" >"$1"`, wordsFile(1), path) })
			return []contender{sluice("wordcount", "-input", path), duckDBCommand(path)}
		}},
		{name: "spark/words", ordered: -1, contenders: func() []contender { return []contender{words(10), spark("words", wordsFile(10))} }},
		{name: "spark/years", ordered: -1, contenders: func() []contender { return []contender{years(250), spark("years", ratingsFile(250), moviesFile())} }},
		{name: "spark/gaps", ordered: -1, contenders: func() []contender { return []contender{gaps(250), spark("gaps", ratingsFile(250))} }},
		// This one needs a cluster: run the benchmark under cmd/devcluster.
		{name: "hdfs/words", contenders: func() []contender {
			if os.Getenv("HADOOP_CONF_DIR") == "" {
				return nil
			}
			tool("hadoop", "fs", "-put", "-f", wordsFile(10), "/words.txt")
			local := duckDBCommand(wordsFile(10))
			return []contender{sluice("wordcount", "-input", "hdfs:///words.txt"), local.named(local.name + ", local file")}
		}},
	}
}
