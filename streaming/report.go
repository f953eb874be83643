package streaming

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"time"

	"github.com/sluice/sluice/mapreduce"
)

// report is what -report writes.
type report struct {
	Name     string                      `json:"name"`
	Outcome  string                      `json:"outcome"`
	Error    string                      `json:"error,omitempty"`
	Start    time.Time                   `json:"start"`
	End      time.Time                   `json:"end"`
	Seconds  float64                     `json:"seconds"`
	ID       string                      `json:"id,omitempty"`
	URL      string                      `json:"url,omitempty"`
	Counters map[string]map[string]int64 `json:"counters"`
}

func newReport(name string, start time.Time, result mapreduce.Result, err error) report {
	end := time.Now()
	r := report{
		Name: name, Outcome: "succeeded", Start: start, End: end, Seconds: end.Sub(start).Seconds(),
		ID: result.ID, URL: result.URL, Counters: result.Counters,
	}
	if r.Counters == nil {
		r.Counters = map[string]map[string]int64{}
	}
	if err != nil {
		r.Outcome, r.Error = "failed", err.Error()
	}
	return r
}

// reportFile is opened before the run, so that a wrong path costs no work and an
// earlier run's report is never taken for this one's.
type reportFile struct{ file *os.File }

func openReport(path string) (reportFile, error) {
	if path == "" {
		return reportFile{}, nil
	}
	file, err := os.Create(path)
	if err != nil {
		return reportFile{}, fmt.Errorf("the report: %w", err)
	}
	return reportFile{file}, nil
}

func (r reportFile) write(content any) error {
	if r.file == nil {
		return nil
	}
	encoder := json.NewEncoder(r.file)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return cmp.Or(encoder.Encode(content), r.file.Close())
}
