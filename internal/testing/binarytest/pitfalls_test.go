package binarytest

import (
	"encoding/csv"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/internal/testing/testjob"
)

func notes(t *testing.T, count int) (table, want string) {
	var text strings.Builder
	rows := [][]string{{"text", "id"}}
	for id := range count {
		note := strings.Repeat("x,1\n\"quoted\",2\n", 1+id%3)
		rows, want = append(rows, []string{note, strconv.Itoa(id)}), want+fmt.Sprintf("%d\t%q\n", id, note)
	}
	require.NoError(t, csv.NewWriter(&text).WriteAll(rows))
	return text.String(), want
}

// Each case is a way in which streaming jobs are known to go wrong.
func TestPitfallsOnBothEngines(t *testing.T) {
	const keyOnly = "stream.reduce.output=keyonlytext"
	table, rows := notes(t, 120)
	twenty, sorted := "id,text\n", ""
	for i := range 20 {
		twenty, sorted = twenty+fmt.Sprintf("7,v%02d\n", i*7%20), sorted+fmt.Sprintf("7\tv%02d\n", i)
	}
	tests := []struct {
		name string
		jar
		in   files
		want []string // the parts
	}{
		{
			"prints and odd bytes and a slow record",
			jar{job: "script", settings: []string{"mapreduce.task.timeout=1000"}},
			files{"in": "print\nsleep 1500ms\n" + `emit "a\tb" "1\n2"` + "\n" + `emit "a\tc" "\r"` + "\n" + `emit "" ""` + "\n" +
				`emit "caf\xe9" "\x00"` + "\n" + `emit "caf\xe8" "\t"` + "\ncount seen\n"},
			[]string{`""	[""]
"\U00000022a\\tb\""	["1\n2"]
"\U00000022a\\tc\""	["\r"]
"caf\xe8"	["\t"]
"caf\xe9"	["\x00"]
keys	5
`},
		},
		{"Flush on an empty partition", jar{job: "script", reducers: 2}, files{"in": `emit "a" "1"`}, []string{"\"a\"\t[\"1\"]\nkeys\t1\n", ""}},
		{"numeric order", jar{job: "notes", settings: sortedValues}, files{"in": "id,text\n11,a\n-5,a\n104,a\n2,a\n"}, []string{"-5\ta\n2\ta\n11\ta\n104\ta\n"}},
		{"sorted values meet in one reducer", jar{job: "notes", settings: sortedValues, reducers: 2}, files{"in": twenty}, []string{sorted, ""}},
		{"a header and quoted line breaks in small splits", jar{job: "notes", settings: append(slices.Clip(sortedValues), "fs.local.block.size=333")}, files{"in": table}, []string{rows}},
		{
			"line endings and hidden files and no value",
			jar{job: "lines", settings: []string{keyOnly, "mapreduce.input.fileinputformat.input.dir.recursive=true"}},
			files{"d/part-0": "\xef\xbb\xbfa\r\nb\rc\n\n" + strings.Repeat("x", 70_000), "_meta": "no", ".part-9.crc": "no"},
			[]string{"d/part-0 \"\" 0\nd/part-0 \"a\" 1\nd/part-0 \"b\" 1\nd/part-0 \"c\" 1\nd/part-0 \"xxxxxxxxxxxxxxxxxxxx\" 70000\n"},
		},
		{
			"an input format that sends offsets",
			jar{job: "lines", settings: []string{keyOnly}, options: []string{"-inputformat", "org.apache.hadoop.mapred.lib.NLineInputFormat"}},
			files{"f": "1\ta\nb\n"},
			[]string{"f \"1\\ta\" 3\nf \"b\" 1\n"},
		},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			p := build(t, probe)
			tt.input = testjob.Write(t, tt.in)
			got := byRun(t, p, tt.job, "-input", tt.input, "-reducers", strconv.Itoa(len(tt.want)))
			var parts []string
			for n := range tt.want {
				parts = append(parts, got.Files[fmt.Sprintf("part-%05d", n)])
			}
			assert.ElementsMatch(t, tt.want, parts)
			assert.Empty(t, cmp.Diff(got, tt.must(t, p)))
		})
	}
}

func TestJarCommandsThatWouldBeWrongFail(t *testing.T) {
	counts := func(from, to int) (script string) {
		for i := from; i < to; i++ {
			script += fmt.Sprintln("count", i)
		}
		return script
	}
	tests := []struct {
		name string
		jar
		in   files
		want string
	}{
		{"sorted values without their settings", jar{job: "notes", reducers: 2}, files{"in": "id,text\n1,a\n"}, "-D stream.num.map.output.key.fields=2"},
		{"a partitioner that looks at values", jar{job: "notes", reducers: 2, settings: append(slices.Clip(sortedValues), "num.key.fields.for.partition=2")}, files{"in": "id,text\n1,a\n"}, "num.key.fields.for.partition"},
		{"a key with no value without its setting", jar{job: "lines"}, files{"in": "a"}, "-D stream.reduce.output=keyonlytext"},
		{"a comma in a counter", jar{job: "script"}, files{"in": "count a,b"}, "no comma"},
		{"a long counter name", jar{job: "script"}, files{"in": "count " + strings.Repeat("n", 65)}, "63 bytes"},
		{"121 counters in one task", jar{job: "script"}, files{"in": counts(0, 121)}, "limit of 120"},
		{"140 counters over two tasks", jar{job: "script"}, files{"a": counts(0, 70), "b": counts(70, 140)}, "limit of 120"},
		{"a record that hangs", jar{job: "script", settings: []string{"sluice.hang.limit=500ms"}}, files{"in": "sleep 1h"}, "the task hangs"},
		{"reduce as a combiner", jar{job: "script", options: []string{"-combiner", "/bin/true reduce"}}, files{"in": ""}, "cannot be a -combiner"},
		{"more bad records than allowed over two tasks", jar{job: "script", flags: "-max-bad 1"}, files{"a": "emit", "b": "emit"}, "-max-bad"},
		{"a panic", jar{job: "script"}, files{"in": "count a\npanic boom"}, "/in: line 2: panic: boom"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			t.Parallel()
			p := build(t, probe)
			tt.input = testjob.Write(t, tt.in)
			if strings.Contains(tt.name, "counter") {
				got := byRun(t, p, tt.job, "-input", tt.input)
				assert.Len(t, got.Counters, strings.Count(fmt.Sprint(tt.in), "count "), "the embedded engine has no limit")
			}
			got, log, err := tt.run(t, p)
			require.Error(t, err)
			assert.Contains(t, log, tt.want)
			assert.NotContains(t, got.Files, "_SUCCESS")
		})
	}
}

func TestAJoinUnderTheJar(t *testing.T) {
	p := build(t, "examples/movies")
	dir, err := filepath.Abs("../../../examples/movies/testdata")
	require.NoError(t, err)
	flags := "-movies " + dir + "/movies.csv -ratings " + dir + "/ratings.csv"
	want := byRun(t, p, "titles", append(strings.Fields(flags), "-reducers", "2")...)
	assert.Contains(t, want.Files["part-00000"]+want.Files["part-00001"], "11\tWeir, The (1995)\t1\t3.5000\n")
	assert.Empty(t, cmp.Diff(want, jar{job: "titles", input: dir, flags: flags, settings: sortedValues, reducers: 2}.must(t, p)))
}

func TestPipes(t *testing.T) {
	tests := []struct{ name, program, script, stdout, stderr string }{
		{"prints land on stderr", probe, `printf 'print\nemit "k" "v"' | $PROG map script`, "k\tv\n", "debug 1\ndebug\ndebug\n"},
		{"a mapper in another language", "examples/wordcount", `printf 'gate\t1\nthe\t3\nthe\t-1\n' | $PROG reduce`, "gate\t1\nthe\t2\n", ""},
		{"the order of a UTF-8 locale", "examples/wordcount", `! printf 'a\t1\nB\t1\na\t1\nA\t1\n' | $PROG reduce >/dev/null`, "", "LC_ALL=C"},
		{"values out of order", probe, `! printf 'id,text\n1,b\n1,a\n' | $PROG map notes | $PROG reduce notes >/dev/null`, "", "LC_ALL=C"},
		{"a record that its escapes make too long", "examples/wordcount", `! head -c 40M /dev/zero | $PROG map >/dev/null`, "", "take 80 MiB as a line"},
		{"a value that is no number", "examples/wordcount", `! printf 'a\t1\nb\tx\n' | $PROG reduce >/dev/null`, "", "line 2"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			stdout, stderr, err := shell(t, build(t, tt.program), tt.script)
			require.NoError(t, err, stderr)
			assert.Equal(t, tt.stdout, stdout)
			assert.Contains(t, stderr, tt.stderr)
		})
	}
}
