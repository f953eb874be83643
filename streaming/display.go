package streaming

import (
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"

	"github.com/sluice/sluice/internal/stdout"
	"github.com/sluice/sluice/internal/task"
	"github.com/sluice/sluice/mapreduce"
)

const (
	barsAfter = 300 * time.Millisecond // a quick job needs none
	linesEach = 10 * time.Second
	barSteps  = 1000
)

// display shows a job on stderr: bars on a terminal, plain lines in a log. It is
// also the writer of log lines, which go above the bars.
type display struct {
	job            *task.Job
	quiet, useBars bool
	start, printed time.Time
	id             string

	mu     sync.Mutex
	bars   *mpb.Progress
	phases []*mpb.Bar
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb" }

func newDisplay(j *task.Job, quiet, toStdout bool) *display {
	d := &display{job: j, quiet: quiet, useBars: isTerminal(os.Stderr), start: time.Now(), printed: time.Now()}
	// Bars would draw over results on the same screen.
	if out, err := stdout.Take(); err == nil && toStdout && isTerminal(out) {
		d.useBars = false
	}
	return d
}

func (d *display) Write(p []byte) (int, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.bars != nil {
		return d.bars.Write(p)
	}
	return os.Stderr.Write(p)
}

func (d *display) printf(format string, args ...any) {
	_, _ = fmt.Fprintf(d, "%s: %s\n", d.job.Name, fmt.Sprintf(format, args...))
}

func (d *display) progress(p mapreduce.Progress) {
	if d.quiet {
		return
	}
	if p.ID != d.id {
		d.id = p.ID
		d.printf("%s", strings.TrimSpace(p.ID+" "+p.URL))
	}
	names, shares := []string{"map", "reduce"}, []float64{p.Map, p.Reduce}
	if d.job.Reducer == nil {
		names = names[:1]
	}
	switch {
	case d.useBars && time.Since(d.start) > barsAfter:
		d.draw(names, shares)
	case !d.useBars && time.Since(d.printed) > linesEach:
		d.printed = time.Now()
		for i := range names {
			names[i] += fmt.Sprintf(" %.0f%%", 100*shares[i])
		}
		d.printf("%s", strings.Join(names, ", "))
	}
}

func (d *display) draw(names []string, shares []float64) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.bars == nil {
		d.bars = mpb.New(mpb.WithOutput(os.Stderr), mpb.WithWidth(50))
		for _, name := range names {
			d.phases = append(d.phases, d.bars.AddBar(barSteps,
				mpb.PrependDecorators(decor.Name(name, decor.WCSyncSpaceR)), mpb.AppendDecorators(decor.Percentage())))
		}
	}
	for i, bar := range d.phases {
		bar.SetCurrent(int64(shares[i] * barSteps))
	}
}

func (d *display) finish(result mapreduce.Result, err error) {
	d.mu.Lock()
	if d.bars != nil {
		for _, bar := range d.phases {
			bar.Abort(false)
		}
		d.bars.Wait()
		d.bars = nil
	}
	d.mu.Unlock()
	if err == nil && !d.quiet && result.Counters != nil {
		d.printf("done in %s", time.Since(d.start).Round(time.Millisecond))
		printCounters(d, result.Counters)
	}
}

func printCounters(w io.Writer, counters map[string]map[string]int64) {
	var text strings.Builder
	for _, group := range slices.Sorted(maps.Keys(counters)) {
		if len(counters[group]) > 0 {
			fmt.Fprintf(&text, "  %s\n", group)
		}
		for _, name := range slices.Sorted(maps.Keys(counters[group])) {
			fmt.Fprintf(&text, "    %s=%d\n", printable(name), counters[group][name])
		}
	}
	_, _ = io.WriteString(w, text.String())
}

// printable keeps a name that came from the data from steering the terminal.
func printable(name string) string {
	if strconv.CanBackquote(name) {
		return name
	}
	return strconv.Quote(name)
}
