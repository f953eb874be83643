package streaming

import (
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"

	"github.com/sluice/sluice/internal/jobdef/graph"
	"github.com/sluice/sluice/mapreduce/flow"
)

// stepTable shows a flow: a live table on a terminal, a line for each change in
// a log.
type stepTable struct {
	screen
	plain bool
	rows  map[string]*stepRow
}

type stepRow struct {
	status  atomic.Pointer[flow.Status]
	printed time.Time
}

func newStepTable(g graph.Graph, quiet bool) *stepTable {
	t := &stepTable{plain: !quiet && !isTerminal(os.Stderr), rows: map[string]*stepRow{}}
	for _, s := range g.Steps {
		row := new(stepRow)
		row.status.Store(&flow.Status{Outcome: flow.Waiting})
		t.rows[s.Name] = row
		if !quiet && !t.plain {
			t.addBar(s.Name, mpb.NopStyle(), decor.Any(func(decor.Statistics) string { return describe(*row.status.Load()) }))
		}
	}
	return t
}

func (t *stepTable) watch(s flow.Status) {
	row := t.rows[s.Name]
	was := row.status.Swap(&s)
	changed := was.Outcome != s.Outcome || was.Partition != s.Partition || s.Outcome == flow.Running && (was.Round != s.Round || was.Progress.ID != s.Progress.ID)
	if s.Outcome == flow.Waiting && s.Attempts == 0 {
		return // only a wait for another attempt is news
	}
	if t.plain && (changed || s.Outcome == flow.Running && time.Since(row.printed) > linesEach) {
		row.printed = time.Now()
		t.say(s.Name, "%s", describe(s))
	}
}

// describe puts a step's status on one line.
func describe(s flow.Status) string {
	parts := []string{string(s.Outcome)}
	add := func(applies bool, format string, args ...any) {
		if applies {
			parts = append(parts, fmt.Sprintf(format, args...))
		}
	}
	add(s.Partition != "", "%s", s.Partition)
	running, p := s.Outcome == flow.Running, s.Progress
	reason, _, _ := strings.Cut(s.Reason, "\n")
	add(s.Round > 0, "round %d", s.Round)
	add(running && p.Map > 0, "map %.0f%%, reduce %.0f%%", 100*p.Map, 100*p.Reduce)
	add(running && p.ID != "", "%s", strings.TrimSpace(p.ID+" "+p.URL))
	add(!s.End.IsZero(), "%s", s.End.Sub(s.Start).Round(time.Millisecond))
	add(!s.End.IsZero() && s.Attempts > 1, "%d attempts", s.Attempts)
	add(s.End.IsZero() && reason != "", "%s", printable(reason))
	return strings.Join(parts, ", ")
}
