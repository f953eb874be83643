//go:build linux

package main

import (
	"os"
	"slices"
	"strconv"
	"strings"
)

// hadoopRaces but the last use the local job runner, with a map task on each core. The size of
// its blocks decides the splits, except under submit, which plans its own.
func hadoopRaces() []race {
	return []race{
		{name: "hadoop/words-32M-splits", contenders: runner{32 << 20}.words},
		{name: "hadoop/words-200M-splits", contenders: runner{200 << 20}.words},
		{name: "hadoop/gaps-32M-splits", ordered: -1, contenders: runner{32 << 20}.gaps},
		{name: "yarn/words", contenders: wordsOnYARN},
	}
}

// wordsOnYARN needs a cluster: run the benchmark under cmd/devcluster -nodes 3. Both
// contenders read and write HDFS, with the splits that they choose themselves.
func wordsOnYARN() []contender {
	input := wordsFile(10)
	if os.Getenv("HADOOP_CONF_DIR") == "" {
		return nil
	}
	tool("hadoop", "fs", "-put", "-f", input, "/words.txt")
	// The cluster's own settings favour a quick start over long tasks.
	settings := []string{"-D", "mapreduce.task.io.sort.mb=100"}
	for _, phase := range []string{"map", "reduce"} {
		settings = append(settings, "-D", "mapreduce."+phase+".java.opts=-XX:TieredStopAtLevel=4")
	}
	// Each run has a new output, named last, so that none is timed removing one.
	onHDFS := func(name string, args ...[]string) contender {
		return contender{
			name:   name,
			args:   append([]string{"sh", "-c", `echo "hdfs:///races/$$" >"$0" && exec "$@" "hdfs:///races/$$"`, in("latest")}, slices.Concat(args...)...),
			settle: func() { tool("sh", "-c", `hadoop fs -get "$(cat "$0")" "$1"`, in("latest"), out()) },
		}
	}
	return []contender{
		onHDFS("Sluice, submit", []string{in("bin", "wordcount"), "submit"}, settings, []string{"-input", "hdfs:///words.txt", "-output"}),
		onHDFS("Java WordCount", []string{"hadoop", "jar", hadoop().ExamplesJar, "wordcount"}, settings, []string{"/words.txt"}),
	}
}

type runner struct{ split int }

func (r runner) settings() []string {
	return []string{"-D", "mapreduce.local.map.tasks.maximum=" + cores(), "-D", "fs.local.block.size=" + strconv.Itoa(r.split)}
}

func (r runner) jar(name string, head []string, tail ...string) contender {
	return contender{name: name, args: slices.Concat([]string{hadoop().Home + "/bin/hadoop", "jar"}, head, r.settings(), tail), env: hadoop().Env()}
}

func (r runner) streaming(name, input string, options ...string) contender {
	return r.jar(name, []string{hadoop().StreamingJar}, append(options, "-input", input, "-output", out())...)
}

// ours are submit, and a hand-typed command with options.
func (r runner) ours(program, job, input string, options ...string) []contender {
	program = in("bin", program)
	return []contender{
		{name: "Sluice, submit", args: append([]string{program, "submit", job, "-input", input, "-output", out()}, r.settings()...), env: hadoop().Env()},
		r.streaming("Sluice, hand-typed jar", input, append(options, "-mapper", program+" map "+job, "-reducer", program+" reduce "+job)...),
	}
}

func (r runner) words() []contender {
	input := wordsFile(10)
	contenders := append(r.ours("wordcount", "wordcount", input), r.jar("Java WordCount", []string{hadoop().ExamplesJar, "wordcount"}, input, out()))
	// These are the commands that mrjob's Hadoop runner gives the jar.
	if mrjob := python("mrjob", []string{"mrjob", "setuptools"}, "mrjob_words.py"); mrjob.args != nil {
		step := strings.Join(mrjob.args, " ") + " --step-num=0 --"
		contenders = append(contenders, r.streaming(mrjob.name, input, "-mapper", step+"mapper", "-combiner", step+"combiner", "-reducer", step+"reducer"))
	}
	return contenders
}

func (r runner) gaps() []contender {
	input := ratingsFile(250)
	jar := made("gaps.jar", func(path string) {
		tool("javac", "-proc:none", "-cp", hadoop().Home+"/share/hadoop/common/lib/*", "-d", in("classes"), "peers/Gaps.java")
		tool("jar", "cf", path, "-C", in("classes"), ".")
	})
	return append(r.ours("movies", "gaps", input, "-D", "stream.num.map.output.key.fields=2"), r.jar("Java", []string{jar, "Gaps"}, input, out()))
}
