//go:build linux

package main

import (
	"bufio"
	"compress/gzip"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"sync"
)

const fullRows = 10_000_000

// scaled shrinks the size of an input as -rows asks.
func scaled(size int) int { return max(1, int(float64(size)*float64(*rows)/fullRows)) }

// made returns the path of name, which create makes unless an earlier run did.
func made(name string, create func(path string)) string {
	path, mark := in("inputs", name), in("inputs", "."+name+".made")
	if _, err := os.Stat(mark); err != nil {
		log.Print("making ", name)
		check(os.MkdirAll(in("inputs"), 0o777))
		check(os.RemoveAll(path))
		create(path)
		check(os.WriteFile(mark, nil, 0o666))
	}
	return path
}

func written(name string, write func(w io.Writer, r *rand.Rand)) string {
	return made(name, func(path string) {
		file := must(os.Create(path))
		w := bufio.NewWriterSize(file, 1<<20)
		write(w, rand.New(rand.NewPCG(1, 2)))
		check(w.Flush())
		check(file.Close())
	})
}

func dictionary() string {
	file := must(os.Open("/usr/share/dictd/gcide.dict.dz"))
	text := must(io.ReadAll(must(gzip.NewReader(file))))
	check(file.Close())
	return strings.ToValidUTF8(string(text), "")
}

// wordsFile is GCIDE, so many times over.
func wordsFile(times int) string {
	times = scaled(times)
	return written(fmt.Sprintf("words-%d.txt", times), func(w io.Writer, _ *rand.Rand) {
		text := dictionary()
		for range times {
			must(io.WriteString(w, text))
		}
	})
}

// ratingsFile is the MovieLens ratings, so many times over with other users.
func ratingsFile(times int) string {
	times = scaled(times)
	return written(fmt.Sprintf("ratings-%d.csv", times), func(w io.Writer, _ *rand.Rand) {
		header, rows, _ := strings.Cut(string(must(os.ReadFile(*movieLens+"/ratings.csv"))), "\n")
		fmt.Fprintln(w, header)
		for i := range times {
			for row := range strings.Lines(rows) {
				user, rest, _ := strings.Cut(row, ",")
				fmt.Fprintf(w, "%d,%s", must(strconv.Atoi(user))+1000*i, rest)
			}
		}
	})
}

func moviesFile() string { return *movieLens + "/movies.csv" }

func smallFiles() string {
	count := scaled(20_000)
	return made(fmt.Sprint("small-", count), func(path string) {
		lines := strings.SplitAfter(dictionary(), "\n")
		check(os.Mkdir(path, 0o777))
		for i, each := 0, len(lines)/20_000; i < count; i++ {
			check(os.WriteFile(fmt.Sprintf("%s/%05d.txt", path, i), []byte(strings.Join(lines[i*each:(i+1)*each], "")), 0o666))
		}
	})
}

var vocabulary = sync.OnceValue(func() (words []string) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 5000 {
		word := make([]byte, 2+r.IntN(9))
		for i := range word {
			word[i] = byte('a' + r.IntN(26))
		}
		words = append(words, string(word))
	}
	return words
})

func phrase(r *rand.Rand, words int, between string) string {
	parts := make([]string, words)
	for i := range parts {
		parts[i] = vocabulary()[r.IntN(1+r.IntN(5000))]
	}
	return strings.Join(parts, between)
}

// eventsFile has a distinct id in each row, and one account in half of them.
func eventsFile(count int) string {
	count = scaled(count)
	return written(fmt.Sprintf("events-%d.csv", count), func(w io.Writer, r *rand.Rand) {
		fmt.Fprintln(w, "id,account,visitor,kind,amount,stamp,url,note,tags")
		for i := range uint64(count) {
			page := r.IntN(400_000)
			fmt.Fprintf(w, "%016x,%d,%d,%s,%d,%d,https://shop.example/catalog/%s/products/%s/details?page=%d,%s,%s\n",
				i*0x9e3779b97f4a7c15, r.IntN(2)*r.IntN(10_000), r.IntN(200_000), vocabulary()[r.IntN(12)], r.IntN(100_000), 1.7e9+r.IntN(3e7),
				vocabulary()[page%40], vocabulary()[page%5000], page, phrase(r, 1+r.IntN(4), " "), phrase(r, 1+r.IntN(3), "+"))
		}
	})
}

func eventsAs(format string) string {
	events := eventsFile(5e6)
	return made(fmt.Sprintf("events-%d.%s", scaled(5e6), format), func(path string) {
		convert := map[string]string{
			"csv.gz": `gzip -c "$1" >"$2"`,
			"jsonl":  `"$0" run to-json -quiet -input "$1" >"$2"`,
			"avro":   `"$0" run to-avro -quiet -input "$1" >"$2"`,
		}
		tool("sh", "-c", convert[format], in("bin", "jobs"), events, path)
	})
}

// reviewsFile has every cell quoted, and commas, quotes and line breaks in the text.
func reviewsFile() string {
	count := scaled(3e6)
	return written(fmt.Sprintf("reviews-%d.csv", count), func(w io.Writer, r *rand.Rand) {
		fmt.Fprintln(w, `"product","title","text"`)
		for range count {
			text := phrase(r, 3+r.IntN(8), " ") + []string{", ", ` ""so"" `, "\n", ". "}[r.IntN(4)] + phrase(r, 3+r.IntN(8), " ")
			fmt.Fprintf(w, "\"%d\",\"%s\",\"%s\"\n", r.IntN(50_000), phrase(r, 2, ", "), text)
		}
	})
}
