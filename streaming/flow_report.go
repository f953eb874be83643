package streaming

import (
	"cmp"
	"encoding/xml"
	"io"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/task"
	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/flow"
)

type stepReport struct {
	report
	Reason   string `json:"reason,omitempty"`
	Attempts int    `json:"attempts"`
	Rounds   int    `json:"rounds,omitempty"`
}

// newFlowReport has each step's own counters under the step's name.
func newFlowReport(name string, start time.Time, statuses []flow.Status, err error) report {
	r := newReport(name, start, mapreduce.Result{}, err)
	for _, s := range statuses {
		step := newReport(s.Name, s.Start, mapreduce.Result{Counters: s.Counters, Stats: s.Stats, ID: s.Progress.ID, URL: s.Progress.URL}, s.Err)
		step.Partition = s.Partition
		step.Outcome, step.End, step.Seconds = string(s.Outcome), s.End, s.End.Sub(s.Start).Seconds()
		r.Steps = append(r.Steps, stepReport{step, s.Reason, s.Attempts, s.Round})
		r.BadRecords += step.BadRecords
		for group, counters := range s.Counters {
			if group == task.Group {
				continue
			}
			if r.Counters[s.Name] == nil {
				r.Counters[s.Name] = map[string]int64{}
			}
			for name, n := range counters { // a range has each step once a day
				r.Counters[s.Name][name] += n
			}
		}
	}
	return r
}

type (
	junitSuite struct {
		XMLName   xml.Name    `xml:"testsuite"`
		Name      string      `xml:"name,attr"`
		Tests     int         `xml:"tests,attr"`
		Failures  int         `xml:"failures,attr"`
		Skipped   int         `xml:"skipped,attr"`
		Seconds   float64     `xml:"time,attr"`
		Timestamp string      `xml:"timestamp,attr"`
		Cases     []junitCase `xml:"testcase"`
	}
	junitCase struct {
		Class   string     `xml:"classname,attr"`
		Name    string     `xml:"name,attr"`
		Seconds float64    `xml:"time,attr"`
		Failure *junitNote `xml:"failure"`
		Skipped *junitNote `xml:"skipped"`
		Out     string     `xml:"system-out,omitempty"`
		Err     string     `xml:"system-err,omitempty"`
	}
	junitNote struct {
		Message string `xml:"message,attr"`
		Text    string `xml:",chardata"`
	}
)

func (r report) asJUnit(w io.Writer) error {
	round := func(seconds float64) float64 { return float64(int64(seconds*1000)) / 1000 } // no exponent
	suite := junitSuite{Name: r.Name, Seconds: round(r.Seconds), Timestamp: r.Start.UTC().Format("2006-01-02T15:04:05")}
	if len(r.Steps) == 0 {
		r.Steps = []stepReport{{report: r}} // the flow failed before its first step
	}
	for _, s := range r.Steps {
		var counters strings.Builder
		printCounters(&counters, s.Counters)
		c := junitCase{Class: r.Name, Name: strings.TrimSpace(s.Name + " " + s.Partition), Seconds: round(s.Seconds), Out: counters.String(), Err: s.badNote("")}
		switch flow.Outcome(s.Outcome) {
		case flow.Failed:
			first, _, _ := strings.Cut(s.Error, "\n")
			c.Failure = &junitNote{first, s.Error}
			suite.Failures++
		case flow.Blocked, flow.UpToDate:
			c.Skipped = &junitNote{Message: cmp.Or(s.Reason, s.Outcome)}
			suite.Skipped++
		default:
		}
		suite.Cases, suite.Tests = append(suite.Cases, c), suite.Tests+1
	}
	text, err := xml.MarshalIndent(suite, "", "  ")
	if err == nil {
		_, err = io.WriteString(w, xml.Header+string(text)+"\n")
	}
	return err
}
