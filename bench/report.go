//go:build linux

package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
)

func suiteOf(race string) string {
	suite, _, _ := strings.Cut(race, "/")
	return suite
}

func (r result) work() string { return strings.TrimPrefix(r.Name, suiteOf(r.Name)+"/") }

// ratio is how many times as fast as the fastest engine Sluice is. ok is false unless both ran.
func (r result) ratio() (_ float64, ok bool) {
	if len(r.Timings) == 0 {
		return 0, false
	}
	ratio := r.fastestEngine() / r.Timings[0].median()
	return ratio, !math.IsNaN(ratio) && !math.IsInf(ratio, 0)
}

// bySuite divides results into runs of one suite.
func bySuite(results []result) (suites [][]result) {
	for i, r := range results {
		if i == 0 || suiteOf(r.Name) != suiteOf(results[i-1].Name) {
			suites = append(suites, nil)
		}
		suites[len(suites)-1] = append(suites[len(suites)-1], r)
	}
	return suites
}

// geometricMean is that of the ratios, or NaN if there are none.
func geometricMean(suite []result) float64 {
	var logs, n float64
	for _, r := range suite {
		if ratio, ok := r.ratio(); ok {
			logs, n = logs+math.Log(ratio), n+1
		}
	}
	return math.Exp(logs / n)
}

// report prints a table in Markdown for each suite.
func report(results []result) {
	for _, suite := range bySuite(results) {
		name := suiteOf(suite[0].Name)
		fmt.Printf("\n### %s\n\n", name)
		switch {
		case name == "workers":
			reportWorkers(suite)
		case name == "growth":
			reportGrowth(suite)
		case !math.IsNaN(geometricMean(suite)):
			reportEngines(suite)
		default:
			reportContenders(suite)
		}
	}
}

func row(cells ...string) { fmt.Println("| " + strings.Join(cells, " | ") + " |") }

func header(titles ...string) {
	row(titles...)
	fmt.Println("|---|" + strings.Repeat("--:|", len(titles)-1))
}

func times(ratio float64) string { return fmt.Sprintf("%.2fx", ratio) }

func (t timing) seconds() string {
	switch {
	case t.Failed:
		return "failed"
	case len(t.Seconds) == 0:
		return "–"
	case t.ResultMB > 0:
		return fmt.Sprintf("%.2f (%.0f MB)", t.median(), t.ResultMB)
	case t.median() < 0.2:
		return fmt.Sprintf("%.3f", t.median())
	}
	return fmt.Sprintf("%.2f", t.median())
}

func (t timing) peak() string { return fmt.Sprintf("%.0f", t.PeakMB) }

func (r result) of(name string) timing {
	if i := slices.IndexFunc(r.Timings, func(t timing) bool { return t.Name == name }); i >= 0 {
		return r.Timings[i]
	}
	return timing{}
}

func reportEngines(suite []result) {
	titles := []string{"Work", "Sluice s", "MB"}
	for _, name := range engineNames {
		version := ""
		for _, r := range suite {
			version = cmp.Or(version, r.of(name).Version)
		}
		titles = append(titles, name+" "+version)
	}
	header(append(titles, "Against the fastest")...)
	for _, r := range suite {
		cells := []string{r.work(), r.of("Sluice").seconds(), r.of("Sluice").peak()}
		for _, name := range engineNames {
			t := r.of(name)
			cells = append(cells, boldIf(t.median() == r.fastestEngine(), t.seconds()))
		}
		if ratio, ok := r.ratio(); ok {
			cells = append(cells, boldIf(ratio < 1, times(ratio)))
		}
		row(cells...)
	}
	row(slices.Concat([]string{"Geometric mean"}, make([]string, len(titles)-1), []string{times(geometricMean(suite))})...)
}

func boldIf(bold bool, text string) string {
	if bold {
		return "**" + text + "**"
	}
	return text
}

func reportWorkers(suite []result) {
	header("Work", "One worker on one core, s", "Two workers, s", "Two against one", "CPU s of 2 workers", "CPU s of 32", "32 against 2")
	for _, r := range suite {
		one, two, many := r.of(oneWorker), r.of(twoWorkers), r.of(manyWorkers)
		row(r.work(), one.seconds(), two.seconds(), times(one.median()/two.median()),
			fmt.Sprintf("%.2f", median(two.CPU)), fmt.Sprintf("%.2f", median(many.CPU)), times(median(many.CPU)/median(two.CPU)))
	}
}

func reportGrowth(suite []result) {
	header("Work", "Small s", "MB", "Ten times as large, s", "MB", "Time grows", "CPU time grows")
	for _, r := range suite {
		small, large := r.of(smallInput), r.of(largeInput)
		row(r.work(), small.seconds(), small.peak(), large.seconds(), large.peak(), times(large.median()/small.median()), times(median(large.CPU)/median(small.CPU)))
	}
}

func reportContenders(suite []result) {
	header("Work", "Contender", "Median s", "Range", "Peak MB", "Against the first")
	for _, r := range suite {
		for _, t := range r.Timings {
			spread := ""
			if len(t.Seconds) > 1 {
				spread = fmt.Sprintf("%.3f–%.3f", slices.Min(t.Seconds), slices.Max(t.Seconds))
			}
			row(r.work(), t.Name, t.seconds(), spread, t.peak(), times(t.median()/r.Timings[0].median()))
		}
	}
}
