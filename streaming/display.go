package streaming

import (
	"fmt"
	"io"
	"log/slog"
	"maps"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"

	"github.com/sluice/sluice/internal/jobdef"
	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/streaming/internal/stdout"
)

const (
	barsAfter = 300 * time.Millisecond // a quick job needs none
	linesEach = 10 * time.Second
	barSteps  = 1000
)

// screen is stderr. What is written to it goes above its bars, if it has any.
type screen struct {
	mu      sync.Mutex
	live    *mpb.Progress
	console *console
	bars    []*mpb.Bar
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb" }

func (s *screen) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.live != nil {
		return s.live.Write(p)
	}
	return os.Stderr.Write(p)
}

func (s *screen) say(who, format string, args ...any) {
	fmt.Fprintf(s, "%s: %s\n", who, fmt.Sprintf(format, args...))
}

func (s *screen) logger() *slog.Logger { return slog.New(slog.NewTextHandler(s, nil)) }

func (s *screen) addBar(name string, style mpb.BarFillerBuilder, after ...decor.Decorator) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.live == nil {
		output := mpb.WithOutput(os.Stderr)
		if runtime.GOOS != "windows" { // whose console may not know escape codes
			s.console = &console{out: os.Stderr}
			output = mpb.WithConsoleWriter(s.console)
		}
		s.live = mpb.New(output)
	}
	s.bars = append(s.bars, s.live.New(barSteps, style, mpb.BarWidth(40),
		mpb.PrependDecorators(decor.Name(name, decor.WCSyncSpaceR)), mpb.AppendDecorators(after...)))
}

// freeze leaves the bars as they stand.
func (s *screen) freeze() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, bar := range s.bars {
		bar.Abort(false)
	}
	if s.live != nil {
		s.live.Wait()
	}
	if s.console != nil {
		s.console.leave()
	}
	s.live, s.console, s.bars = nil, nil, nil
}

// display shows a job: bars on a terminal, plain lines in a log.
type display struct {
	screen
	job            *jobdef.Job
	quiet, useBars bool
	start, printed time.Time
	id             string
}

func newDisplay(j *jobdef.Job, quiet, toStdout bool) *display {
	d := &display{job: j, quiet: quiet, useBars: isTerminal(os.Stderr), start: time.Now(), printed: time.Now()}
	// Bars would draw over results on the same screen.
	if out, err := stdout.Take(); err == nil && toStdout && isTerminal(out) {
		d.useBars = false
	}
	return d
}

func (d *display) progress(p mapreduce.Progress) {
	if d.quiet {
		return
	}
	if p.ID != d.id {
		d.id = p.ID
		d.say(d.job.Name, "%s", strings.TrimSpace(p.ID+" "+p.URL))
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
		d.say(d.job.Name, "%s", strings.Join(names, ", "))
	}
}

func (d *display) draw(names []string, shares []float64) {
	for i, name := range names {
		if i == len(d.bars) {
			d.addBar(name, mpb.BarStyle(), decor.Percentage())
		}
		d.bars[i].SetCurrent(int64(shares[i] * barSteps))
	}
}

func (d *display) finish(result mapreduce.Result, err error) {
	d.freeze()
	if err == nil && !d.quiet && result.Counters != nil {
		d.say(d.job.Name, "done in %s", time.Since(d.start).Round(time.Millisecond))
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
