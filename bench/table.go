//go:build linux

package main

import (
	"fmt"
	"io"
	"math/rand/v2"
	"strconv"
)

// groupTable is the group-by table of the public db-benchmark. id1, id2, id4 and id5
// have k values each, and id3 and id6 have one for every k rows.
type groupTable struct {
	rows, k int
	// nulls is the percentage of each id's values, and of each measure's cells, that is null.
	nulls int
}

func (t groupTable) String() string {
	if t.nulls > 0 {
		return fmt.Sprintf("k%d-nulls", t.k)
	}
	return fmt.Sprintf("k%d", t.k)
}

func (t groupTable) file(ending string) string {
	return fmt.Sprintf("groupby-%d-%s.%s", t.rows, t, ending)
}

func (t groupTable) csv() string {
	return written(t.file("csv"), func(w io.Writer, r *rand.Rand) {
		many := max(t.rows/t.k, 1)
		ids := [][]string{t.ids(r, "id%03d", t.k), t.ids(r, "id%03d", t.k), t.ids(r, "id%010d", many), t.ids(r, "%d", t.k), t.ids(r, "%d", t.k), t.ids(r, "%d", many)}
		fmt.Fprintln(w, "id1,id2,id3,id4,id5,id6,v1,v2,v3")
		var line []byte
		for range t.rows {
			line = line[:0]
			for _, values := range ids {
				line = append(append(line, values[r.IntN(len(values))]...), ',')
			}
			for _, most := range [...]int64{5, 15} {
				if r.IntN(100) >= t.nulls {
					line = strconv.AppendInt(line, 1+r.Int64N(most), 10)
				}
				line = append(line, ',')
			}
			if r.IntN(100) >= t.nulls {
				line = strconv.AppendFloat(line, float64(r.IntN(100e6))/1e6, 'f', -1, 64)
			}
			line = append(line, '\n')
			must(w.Write(line))
		}
	})
}

// ids spells the n values of an id, the null ones as nothing.
func (t groupTable) ids(r *rand.Rand, layout string, n int) []string {
	values := make([]string, n)
	for _, i := range r.Perm(n)[n*t.nulls/100:] {
		values[i] = fmt.Sprintf(layout, i+1)
	}
	return values
}

// parquet is the table as DuckDB writes it by default.
func (t groupTable) parquet() string {
	return made(t.file("parquet"), func(path string) {
		duckDB(fmt.Sprintf(`COPY (FROM read_csv('%s', header=true, auto_detect=false, columns={id1: 'VARCHAR', id2: 'VARCHAR', id3: 'VARCHAR',
			id4: 'INTEGER', id5: 'INTEGER', id6: 'INTEGER', v1: 'INTEGER', v2: 'INTEGER', v3: 'DOUBLE'})) TO '%s'`, t.csv(), path))
	})
}

func (t groupTable) in(format string) string {
	if format == "parquet" {
		return t.parquet()
	}
	return t.csv()
}
