//go:build linux

package main

import (
	"fmt"
	"os"
	"runtime"
	"strconv"
)

// DuckDB is told every column's type, and aggregates before it joins.

func csvOf(path, columns string) string {
	return fmt.Sprintf(`read_csv('%s', auto_detect=false, header=true, delim=',', quote='"', escape='"', columns={%s})`, path, columns)
}

func ratings() string {
	return csvOf(ratingsFile(250), "userId: 'INTEGER', movieId: 'INTEGER', rating: 'DOUBLE', ts: 'BIGINT'")
}

func movies() string {
	return csvOf(moviesFile(), "movieId: 'INTEGER', title: 'VARCHAR', genres: 'VARCHAR'")
}

func perMovie() string {
	return "(SELECT movieId, count(*) n, sum(rating) total FROM " + ratings() + " GROUP BY movieId)"
}

const eventColumns = "id: 'VARCHAR', account: 'INTEGER', visitor: 'INTEGER', kind: 'VARCHAR', amount: 'INTEGER', stamp: 'BIGINT', url: 'VARCHAR', note: 'VARCHAR', tags: 'VARCHAR'"

// wordsSQL splits at spaces alone, which is quicker and all that this text needs.
func wordsSQL(path string) string {
	return `SELECT word, count(*) FROM (SELECT unnest(string_split(line, ' ')) word FROM read_csv('` + path +
		`', auto_detect=false, header=false, delim='\t', quote='', escape='', columns={line: 'VARCHAR'})) WHERE word <> '' GROUP BY word ORDER BY word`
}

func gapsSQL(table, key, time string) string {
	return fmt.Sprintf(`SELECT k, len(t), coalesce(list_max(list_transform(range(1, len(t)), lambda i: t[i+1] - t[i])), 0)
		FROM (SELECT %s k, list_sort(list(%s)) t FROM %s GROUP BY k) ORDER BY k`, key, time, table)
}

func gapsWindowSQL(table, key, time string) string {
	return fmt.Sprintf(`SELECT %[1]s, count(*), coalesce(max(gap), 0)
		FROM (SELECT %[1]s, %[2]s - lag(%[2]s) OVER (PARTITION BY %[1]s ORDER BY %[2]s) gap FROM %[3]s) GROUP BY %[1]s ORDER BY %[1]s`, key, time, table)
}

// bothWays gives DuckDB two forms of the longest gap: which is quicker depends on the data.
func bothWays(table, key, time string) []contender {
	lists, window := duckDB(gapsSQL(table, key, time)), duckDB(gapsWindowSQL(table, key, time))
	return []contender{lists.named(lists.name + ", lists"), window.named(window.name + ", window")}
}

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

func coreRaces() []race {
	return []race{
		{name: "core/words", ordered: -1, contenders: func() []contender {
			return []contender{words(10), duckDB(wordsSQL(wordsFile(10))), spark("words", wordsFile(10))}
		}},
		{name: "core/years", ordered: -1, contenders: func() []contender {
			return []contender{years(250), duckDB(`SELECT coalesce(nullif(regexp_extract(title, '\((\d{4})(–\d{4})?\)\s*$', 1), ''), 'unknown') y,
				sum(n), printf('%.4f', sum(total) / sum(n)) FROM ` + perMovie() + " LEFT JOIN " + movies() + " USING (movieId) GROUP BY y ORDER BY y"),
				spark("years", ratingsFile(250), moviesFile())}
		}},
		{name: "core/gaps", ordered: -1, contenders: func() []contender {
			return append(append([]contender{gaps(250)}, bothWays(ratings(), "movieId", "ts")...), spark("gaps", ratingsFile(250)))
		}},
		{name: "core/total-sort", ordered: 1, contenders: func() []contender {
			return []contender{
				sluice("jobs", "sort", "-input", ratingsFile(250), "-reducers", "4"),
				duckDB("SELECT ts, userId, movieId, rating FROM " + ratings() + " ORDER BY ts").trimmingZeros(),
			}
		}},
		{name: "core/by-date", contenders: func() []contender {
			return []contender{
				sluice("jobs", "by-date", "-input", ratingsFile(250), "-reducers", cores()),
				duckDB("SELECT make_timestamp(ts * 1000000)::DATE dt, ts, userId, movieId, rating FROM "+ratings(), "PARTITION_BY dt", "WRITE_PARTITION_COLUMNS").trimmingZeros(),
			}
		}},
		{name: "core/ten-lines", contenders: func() []contender {
			path := made("ten.txt", func(path string) { tool("sh", "-c", `head -10 "$0" >"$1"`, wordsFile(1), path) })
			return []contender{sluice("wordcount", "-input", path), duckDB(wordsSQL(path))}
		}},
	}
}

// trimmingZeros allows for DuckDB's 4.0 where Sluice writes 4.
func (c contender) trimmingZeros() contender {
	c.settle = "find " + out() + ` -type f -exec sed -i 's/\.0$//' {} +`
	return c
}

func wideRaces() []race {
	events := func() string { return csvOf(eventsFile(5), eventColumns) }
	wide := func(name, job, query string) race {
		return race{name: "wide/" + name, contenders: func() []contender {
			return []contender{sluice("jobs", job, "-input", eventsFile(5), "-reducers", cores()), duckDB(fmt.Sprintf(query, events()))}
		}}
	}
	const byKind = "SELECT kind, sum(amount) FROM %s GROUP BY kind ORDER BY kind"
	return []race{
		{name: "wide/json-lines", contenders: func() []contender {
			table := "read_json('" + eventsAs("jsonl") + "', format='newline_delimited', columns={Kind: 'VARCHAR', Amount: 'INTEGER'})"
			return []contender{sluice("jobs", "kinds-json", "-input", eventsAs("jsonl")), duckDB(fmt.Sprintf(byKind, table))}
		}},
		{name: "wide/avro", contenders: func() []contender {
			return []contender{sluice("jobs", "kinds-avro", "-input", eventsAs("avro")), duckDBWithAvro(fmt.Sprintf(byKind, "read_avro('"+eventsAs("avro")+"')"))}
		}},
		{name: "wide/gzip", contenders: func() []contender {
			return []contender{sluice("jobs", "kinds", "-input", eventsAs("csv.gz")), duckDB(fmt.Sprintf(byKind, csvOf(eventsAs("csv.gz"), eventColumns)))}
		}},
		{name: "wide/quoted-csv", contenders: func() []contender {
			table := csvOf(reviewsFile(), "product: 'INTEGER', title: 'VARCHAR', text: 'VARCHAR'")
			return []contender{sluice("jobs", "reviews", "-input", reviewsFile()), duckDB("SELECT product, sum(strlen(text)) FROM " + table + " GROUP BY product ORDER BY product")}
		}},
		wide("struct-keys", "struct-keys", "SELECT kind, visitor, sum(amount) FROM %s GROUP BY kind, visitor ORDER BY kind, visitor"),
		wide("long-keys", "long-keys", "SELECT url, count(*) FROM %s GROUP BY url ORDER BY url"),
		wide("distinct-keys", "distinct-keys", "SELECT id, count(*) FROM %s GROUP BY id ORDER BY id"),
		{name: "wide/huge-key", contenders: func() []contender {
			return append([]contender{sluice("jobs", "huge-key", "-input", eventsFile(5))}, bothWays(events(), "account", "stamp")...)
		}},
		wide("rich-values", "rich-values", `SELECT visitor, array_to_string(list_sort(list(note || ':' || string_split(tags, '+')[-1])), ',')
			FROM %s GROUP BY visitor ORDER BY visitor`),
		{name: "wide/join", contenders: func() []contender {
			titles := sluice("movies", "titles", "-movies", moviesFile(), "-ratings", ratingsFile(250))
			return []contender{titles, duckDB("SELECT movieId, trim(title), n, printf('%.4f', total / n) FROM " + perMovie() + " JOIN " + movies() + " USING (movieId) ORDER BY movieId")}
		}},
		{name: "wide/map-only", contenders: func() []contender {
			return []contender{sluice("jobs", "filter", "-input", eventsFile(5)), duckDB("SELECT id, url, amount * 2 FROM " + events() + " WHERE amount < 50000")}
		}},
		{name: "wide/small-files", contenders: func() []contender {
			return []contender{sluice("wordcount", "-input", smallFiles()), duckDB(`SELECT word, count(*)
				FROM (SELECT unnest(string_split(replace(content, chr(10), ' '), ' ')) word FROM read_text('` + smallFiles() + `/*')) WHERE word <> '' GROUP BY word ORDER BY word`)}
		}},
		// This one needs a cluster: run the benchmark under cmd/devcluster.
		{name: "hdfs/words", contenders: func() []contender {
			if os.Getenv("HADOOP_CONF_DIR") == "" {
				return nil
			}
			tool("hadoop", "fs", "-put", "-f", wordsFile(10), "/words.txt")
			local := duckDB(wordsSQL(wordsFile(10)))
			return []contender{sluice("wordcount", "-input", "hdfs:///words.txt"), local.named(local.name + ", local file")}
		}},
	}
}

// scaleRaces set Sluice against itself.
func scaleRaces() (races []race) {
	events := func(job string) func(int, ...string) contender {
		return func(millions int, args ...string) contender {
			return sluice("jobs", append([]string{job, "-input", eventsFile(millions)}, args...)...)
		}
	}
	for _, w := range []struct {
		name  string
		run   func(size int, args ...string) contender
		small int
	}{{"words", words, 1}, {"years", years, 25}, {"gaps", gaps, 25}, {"distinct-keys", events("distinct-keys"), 2}, {"huge-key", events("huge-key"), 2}} {
		races = append(races, race{name: "scale/" + w.name, unlike: true, contenders: func() []contender {
			return []contender{
				w.run(w.small, "-memory", "64M").named("64M"),
				w.run(10*w.small, "-memory", "64M").named("64M, ten times the input"),
				w.run(10 * w.small).named("512M, ten times the input"),
			}
		}}, race{name: "workers/" + w.name, contenders: func() []contender {
			one := w.run(10*w.small, "-workers", "1").named("one worker, on one core")
			one.args = append([]string{"taskset", "-c", "0"}, one.args...)
			return []contender{w.run(10*w.small, "-workers", "2").named("two workers"), one, w.run(10*w.small, "-workers", "1").named("one worker, on all cores")}
		}})
	}
	return races
}
