//go:build linux

package main

import (
	"fmt"
	"os"
)

// groupRaces are the ten questions, in a suite for each format and table.
func groupRaces() (races []race) {
	measures := []int{1, 1, 2, 3, 3, 2, 1, 1, 1, 2} // the columns of each answer after its ids
	for _, format := range []string{"csv", "parquet"} {
		for _, t := range []groupTable{{*rows, 100, 0}, {*rows, 10, 0}, {*rows, 100, 5}} {
			for i, numbers := range measures {
				question := fmt.Sprint("q", i+1)
				job, table := question, "groups"
				if t.nulls > 0 {
					job, table = job+"-nulls", "groups_with_nulls"
				}
				if format == "parquet" {
					job += "-parquet"
				}
				races = append(races, race{name: fmt.Sprintf("%s-%s/%s", format, t, question), numbers: numbers, contenders: func() []contender {
					return against(sluice("groupby", job, "-input", t.in(format)), question, tables{table: t.in(format)})
				}})
			}
		}
	}
	return races
}

// writeRaces copy the table to Parquet with snappy pages.
func writeRaces() (races []race) {
	for _, from := range [][2]string{{"csv", "copy"}, {"parquet", "copy-parquet"}} {
		races = append(races, race{name: "write-parquet/from-" + from[0], sized: true, contenders: func() []contender {
			path := groupTable{*rows, 100, 0}.in(from[0])
			contenders := against(sluice("groupby", from[1], "-input", path), "to_parquet", tables{"groups": path})
			for i := range contenders {
				contenders[i].settle = summarizeParquet
			}
			return contenders
		}})
	}
	return races
}

// summarizeParquet replaces the result with the number of its rows and the sum of their hashes.
func summarizeParquet() {
	files := out()
	if must(os.Stat(files)).IsDir() {
		files += "/*.parquet"
	}
	duckDB(fmt.Sprintf("COPY (SELECT count(*), sum(hash(id1, id2, id3, id4, id5, id6, v1, v2, v3)) FROM read_parquet('%s')) TO '%s'", files, in("summary.csv")))
	replaceResult(in("summary.csv"))
}

func replaceResult(with string) {
	check(os.Rename(with, in("result")))
	check(os.RemoveAll(out()))
	check(os.Rename(in("result"), out()))
}
