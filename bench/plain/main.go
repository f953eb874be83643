// Plain is the three workloads as a careful programmer would write streaming
// workers by hand: large buffers, folding in a map, and no library.
//
//	plain map|reduce words|years|gaps MOVIES
package main

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"fmt"
	"log"
	"os"
	"regexp"
	"strconv"
)

var (
	in  = bufio.NewScanner(os.Stdin)
	out = bufio.NewWriterSize(os.Stdout, 256<<10)
)

func main() {
	in.Buffer(make([]byte, 256<<10), 64<<20)
	map[string]func(){
		"map words": mapWords, "map years": mapYears, "map gaps": mapGaps,
		"reduce words": reduceWords, "reduce years": reduceYears, "reduce gaps": reduceGaps,
	}[os.Args[1]+" "+os.Args[2]]()
	must(0, in.Err())
	must(0, out.Flush())
}

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

func cut(line []byte, at byte) (before, after []byte) {
	before, after, _ = bytes.Cut(line, []byte{at})
	return before, after
}

func number(text []byte) int { return must(strconv.Atoi(string(text))) }

func write(key []byte, numbers ...int) {
	line := append(out.AvailableBuffer(), key...)
	for _, n := range numbers {
		line = strconv.AppendInt(append(line, '\t'), int64(n), 10)
	}
	must(out.Write(append(line, '\n')))
}

// groups calls add for each value, and end after each key's last.
func groups(add, end func([]byte)) {
	var current []byte
	for in.Scan() {
		key, value := cut(in.Bytes(), '\t')
		if !bytes.Equal(key, current) {
			if current != nil {
				end(current)
			}
			current = append(current[:0], key...)
		}
		add(value)
	}
	if current != nil {
		end(current)
	}
}

func mapWords() {
	counts := map[string]*int{}
	for in.Scan() {
		for word := range bytes.FieldsSeq(in.Bytes()) {
			if count := counts[string(word)]; count != nil {
				*count++
			} else {
				counts[string(word)] = new(1)
			}
		}
	}
	for word, count := range counts {
		write([]byte(word), *count)
	}
}

func reduceWords() {
	total := 0
	groups(func(value []byte) { total += number(value) }, func(word []byte) { write(word, total); total = 0 })
}

type stars struct {
	count int
	sum   float64
}

func mapYears() {
	titleYear, totals, byMovie := regexp.MustCompile(`\((\d{4})(–\d{4})?\)\s*$`), map[string]*stars{"unknown": {}}, map[int]*stars{}
	for _, row := range must(csv.NewReader(must(os.Open(os.Args[3]))).ReadAll())[1:] {
		if m := titleYear.FindStringSubmatch(row[1]); m != nil {
			if totals[m[1]] == nil {
				totals[m[1]] = &stars{}
			}
			byMovie[must(strconv.Atoi(row[0]))] = totals[m[1]]
		}
	}
	for in.Scan(); in.Scan(); {
		_, rest := cut(in.Bytes(), ',')
		movie, rest := cut(rest, ',')
		rating, _ := cut(rest, ',')
		total := byMovie[number(movie)]
		if total == nil {
			total = totals["unknown"]
		}
		total.count++
		total.sum += must(strconv.ParseFloat(string(rating), 64))
	}
	for year, total := range totals {
		if total.count > 0 {
			fmt.Fprintf(out, "%s\t%d\t%v\n", year, total.count, total.sum)
		}
	}
}

func reduceYears() {
	var total stars
	groups(func(value []byte) {
		count, sum := cut(value, '\t')
		total = stars{total.count + number(count), total.sum + must(strconv.ParseFloat(string(sum), 64))}
	}, func(year []byte) {
		fmt.Fprintf(out, "%s\t%d\t%.4f\n", year, total.count, total.sum/float64(total.count))
		total = stars{}
	})
}

// mapGaps pads its numbers, so that they sort as text. It need not parse them.
func mapGaps() {
	pad := func(line, digits []byte) []byte {
		return append(append(line, "0000000000"[len(digits):]...), digits...)
	}
	for in.Scan(); in.Scan(); {
		_, rest := cut(in.Bytes(), ',')
		movie, rest := cut(rest, ',')
		_, time := cut(rest, ',')
		must(out.Write(append(pad(append(pad(out.AvailableBuffer(), movie), '\t'), time), '\n')))
	}
}

func reduceGaps() {
	var count, last, longest int
	groups(func(value []byte) {
		time := number(value)
		if count++; count > 1 {
			longest = max(longest, time-last)
		}
		last = time
	}, func(movie []byte) {
		write(bytes.TrimLeft(movie, "0"), count, longest)
		count, longest = 0, 0
	})
}
