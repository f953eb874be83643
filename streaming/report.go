package streaming

import (
	"encoding/json"
	"io"
	"time"

	"github.com/sluice/sluice/mapreduce"
)

// report is what -report writes.
type report struct {
	Name     string                      `json:"name"`
	Outcome  string                      `json:"outcome"`
	Error    string                      `json:"error,omitempty"`
	Start    time.Time                   `json:"start,omitzero"`
	End      time.Time                   `json:"end,omitzero"`
	Seconds  float64                     `json:"seconds"`
	ID       string                      `json:"id,omitempty"`
	URL      string                      `json:"url,omitempty"`
	Counters map[string]map[string]int64 `json:"counters"`
	Steps    []stepReport                `json:"steps,omitempty"`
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

func (r report) asJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(r)
}
