//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// These races set Sluice against itself.

const (
	oneWorker, twoWorkers, manyWorkers = "Sluice, one worker on one core", "two workers", "32 workers"
	smallInput, largeInput             = "small", "ten times as large"
)

// workerRaces repeat Sluice's side of each race against the engines with 1, 2 and 32 workers.
func workerRaces() []race {
	races := engineRaces()
	for i, r := range races {
		races[i].name, races[i].sized = "workers/"+r.name, false
		races[i].contenders = func() []contender {
			with := func(name, workers string, before ...string) contender {
				c := r.contenders()[0].named(name)
				c.args = slices.Concat(before, c.args, []string{"-workers", workers})
				return c
			}
			return []contender{with(oneWorker, "1", "taskset", "-c", "0"), with(twoWorkers, "2"), with(manyWorkers, "32")}
		}
	}
	return races
}

// scaleRaces show what a larger input costs when memory is short.
func scaleRaces() (races []race) {
	events := func(job string) func(int, ...string) contender {
		return func(count int, args ...string) contender {
			return sluice("jobs", append([]string{job, "-input", eventsFile(count)}, args...)...)
		}
	}
	for _, w := range []struct {
		name  string
		run   func(size int, args ...string) contender
		small int
	}{{"words", words, 1}, {"years", years, 25}, {"gaps", gaps, 25}, {"distinct-keys", events("distinct-keys"), 2e6}, {"huge-key", events("huge-key"), 2e6}} {
		races = append(races, race{name: "scale/" + w.name, unlike: true, contenders: func() []contender {
			return []contender{
				w.run(w.small, "-memory", "64M").named("64M"),
				w.run(10*w.small, "-memory", "64M").named("64M, ten times the input"),
				w.run(10 * w.small).named("default memory, ten times the input"),
			}
		}})
	}
	return races
}

// growthRaces time a feature on an input, and on one ten times as large.
func growthRaces() []race {
	growth := func(name string, small int, run func(size int) contender) race {
		return race{name: "growth/" + name, unlike: true, contenders: func() []contender {
			return []contender{run(small).named(smallInput), run(10 * small).named(largeInput)}
		}}
	}
	onEvents := func(job string) func(int) contender {
		return func(count int) contender { return sluice("jobs", job, "-input", eventsFile(count)) }
	}
	command := func(args ...string) contender {
		return contender{args: append([]string{in("bin", "jobs")}, args...), stdout: out()}
	}
	return []race{
		growth("partitions, days of a backfill", 20, func(days int) contender {
			return sluice("jobs", "kinds", "-input", dailyEvents(days), "-partition", partition(0)+".."+strings.TrimPrefix(partition(days-1), "dt="))
		}),
		growth("partitions, days beside the one that runs", 200, func(days int) contender {
			return sluice("jobs", "kinds", "-input", dailyEvents(days), "-partition", partition(0))
		}),
		growth("named outputs, rows", 500_000, onEvents("named-outputs")),
		growth("named outputs, folders", 100, func(folders int) contender {
			return sluice("jobs", "named-outputs", "-input", eventsFile(50_000), "-folders", fmt.Sprint(folders))
		}),
		growth("batches, rows", 500_000, onEvents("batches")),
		growth("head, rows of the input", 500_000, func(count int) contender { return command("head", "filter", "-input", eventsFile(count)) }),
		growth("head, records shown", 20_000, func(count int) contender {
			return command("head", "filter", "-input", eventsFile(500_000), "-records", fmt.Sprint(count))
		}),
		growth("check, rows of the input", 500_000, func(count int) contender { return command("check", "struct-keys", "-input", eventsFile(count)) }),
		growth("check, records sampled", 5_000, func(count int) contender {
			return command("check", "struct-keys", "-input", eventsFile(500_000), "-records", fmt.Sprint(count))
		}),
		growth("sluicevet, mappers", 200, func(mappers int) contender {
			return contender{args: []string{in("bin", "sluicevet"), "."}, dir: manyMappers(mappers)}
		}),
	}
}

func partition(day int) string {
	return "dt=" + time.Date(2020, 1, 1+day, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
}

// dailyEvents has a folder for each day, with the same 10,000 events in each.
func dailyEvents(days int) string {
	events := eventsFile(10_000)
	return made(fmt.Sprintf("days-%d-%d", days, *rows), func(path string) {
		for day := range days {
			check(os.MkdirAll(filepath.Join(path, partition(day)), 0o777))
			check(os.Link(events, filepath.Join(path, partition(day), "events.csv")))
		}
	})
}

// manyMappers is a module of one package. Each mapper calls a function that calls those
// of all the mappers before it, so that following calls afresh for each would show.
func manyMappers(count int) string {
	path := in("modules", fmt.Sprint(count))
	var code strings.Builder
	code.WriteString("package jobs\n\nimport \"github.com/sluice/sluice/mapreduce\"\n\nfunc weight0(line string) int { return len(line) }\n")
	for i := 1; i <= count; i++ {
		fmt.Fprintf(&code, `
func weight%[1]d(line string) int { return weight%[2]d(line) + 1 }

type Mapper%[1]d struct{ Lines *mapreduce.Counter `+"`inject:\"\"`"+` }

func (m *Mapper%[1]d) Map(line string, emit mapreduce.Emit[string, int]) error {
	m.Lines.Add(1)
	emit(line, weight%[1]d(line))
	return nil
}

var Job%[1]d = mapreduce.Aggregate("job%[1]d", &Mapper%[1]d{}, mapreduce.Add)
`, i, i-1)
	}
	check(os.MkdirAll(path, 0o777))
	for name, text := range map[string]string{
		"jobs.go": code.String(),
		"go.mod":  strings.Replace(string(must(os.ReadFile("go.mod"))), "=> ..", "=> "+must(filepath.Abs("..")), 1),
		"go.sum":  string(must(os.ReadFile("go.sum"))),
	} {
		check(os.WriteFile(filepath.Join(path, name), []byte(text), 0o666))
	}
	return path
}
