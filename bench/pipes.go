//go:build linux

package main

import (
	"slices"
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
