//go:build linux

package main

import (
	"slices"
	"strconv"
	"strings"
)

// pipeRaces time map and reduce alone. Each reducer reads its own mapper's sorted output.
func pipeRaces() (races []race) {
	for _, w := range []struct {
		name, program, job string
		input              func() string
	}{
		{"words", "wordcount", "wordcount", func() string { return wordsFile(10) }},
		{"years", "movies", "years", func() string { return ratingsFile(250) }},
		{"gaps", "movies", "gaps", func() string { return ratingsFile(250) }},
	} {
		workers := func(phase string) []contender {
			ours := []string{in("bin", w.program), phase, w.job}
			if w.job == "years" && phase == "map" {
				ours = append(ours, "-movies", moviesFile())
			}
			return []contender{
				{name: "Sluice", args: ours, stdin: w.input(), stdout: out()},
				{name: "bufio and strconv", args: []string{in("bin", "plain"), phase, w.name, moviesFile()}, stdin: w.input(), stdout: out()},
			}
		}
		// The two mappers write different lines, so only the reducers' results are compared.
		races = append(races, race{name: "pipes/" + w.name + "-map", unlike: true, contenders: func() []contender { return workers("map") }},
			race{name: "pipes/" + w.name + "-reduce", ordered: -1, contenders: func() []contender {
				reducers := workers("reduce")
				for i, mapper := range workers("map") {
					reducers[i].stdin = made(w.name+"-sorted-"+strings.Fields(mapper.name)[0], func(path string) {
						tool(slices.Concat([]string{"bash", "-o", "pipefail", "-c", `"${@:2}" <"$0" | LC_ALL=C sort -S 2G >"$1"`, w.input(), path}, mapper.args)...)
					})
				}
				return reducers
			}})
	}
	return races
}

// hadoopRaces use the local job runner, with a map task on each core. The size of
// its blocks decides the splits, except under submit, which plans its own.
func hadoopRaces() []race {
	return []race{hadoopRace("hadoop/32M-splits", 32<<20), hadoopRace("hadoop/200M-splits", 200<<20)}
}

func hadoopRace(name string, split int) race {
	return race{name: name, contenders: func() []contender {
		h, input, program := hadoop(), wordsFile(10), in("bin", "wordcount")
		parallel := []string{"-D", "mapreduce.local.map.tasks.maximum=" + cores(), "-D", "fs.local.block.size=" + strconv.Itoa(split)}
		jar := func(name string, head []string, tail ...string) contender {
			return contender{name: name, args: slices.Concat([]string{h.Home + "/bin/hadoop", "jar"}, head, parallel, tail), env: h.Env()}
		}
		streaming := func(name string, workers ...string) contender {
			return jar(name, []string{h.StreamingJar}, append(workers, "-input", input, "-output", out())...)
		}
		contenders := []contender{
			{name: "Sluice, submit", args: slices.Concat([]string{program, "submit", "-input", input, "-output", out()}, parallel), env: h.Env()},
			streaming("Sluice, hand-typed jar", "-mapper", program+" map", "-reducer", program+" reduce"),
			jar("Java WordCount", []string{h.ExamplesJar, "wordcount"}, input, out()),
		}
		// These are the commands that mrjob's Hadoop runner gives the jar.
		if mrjob := python("mrjob", []string{"mrjob", "setuptools"}, "mrjob_words.py"); mrjob.args != nil {
			step := strings.Join(mrjob.args, " ") + " --step-num=0 --"
			contenders = append(contenders, streaming(mrjob.name, "-mapper", step+"mapper", "-combiner", step+"combiner", "-reducer", step+"reducer"))
		}
		return contenders
	}}
}
