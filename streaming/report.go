package streaming

import (
	"encoding/json"
	"fmt"
	"io"
	"time"

	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/internal/spec/record"
	"github.com/sluice/sluice/internal/task"
	"github.com/sluice/sluice/mapreduce"
)

// report is what -report writes.
type report struct {
	Name       string                      `json:"name"`
	Partition  string                      `json:"partition,omitempty"`
	Outcome    string                      `json:"outcome"`
	Error      string                      `json:"error,omitempty"`
	Start      time.Time                   `json:"start,omitzero"`
	End        time.Time                   `json:"end,omitzero"`
	Seconds    float64                     `json:"seconds"`
	ID         string                      `json:"id,omitempty"`
	URL        string                      `json:"url,omitempty"`
	BadRecords int64                       `json:"bad_records"`
	Counters   map[string]map[string]int64 `json:"counters"`
	Sample     float64                     `json:"sample,omitempty"`
	mapreduce.Stats
	// OwnNode stands in for the field of Stats, to show a 0 when all was read from other nodes.
	OwnNode *int64       `json:"hdfs_bytes_read_on_own_node,omitempty"`
	Steps   []stepReport `json:"steps,omitempty"`
}

func newReport(name string, start time.Time, result mapreduce.Result, err error) report {
	end := time.Now()
	r := report{
		Name: name, Outcome: "succeeded", Start: start, End: end, Seconds: end.Sub(start).Seconds(),
		ID: result.ID, URL: result.URL, Stats: result.Stats, Counters: result.Counters, BadRecords: result.Counters[task.Group][task.BadRecords],
	}
	if r.HDFSBytes > 0 {
		r.OwnNode = &result.Stats.OwnNodeBytes
	}
	if r.Counters == nil {
		r.Counters = map[string]map[string]int64{}
	}
	for _, p := range result.Partitions {
		day := newReport(name, p.Start, p.Result, p.Err)
		day.Partition, day.End, day.Seconds = p.Partition, p.End, p.End.Sub(p.Start).Seconds()
		r.Steps = append(r.Steps, stepReport{report: day, Attempts: 1})
	}
	if err != nil {
		r.Outcome, r.Error = "failed", err.Error()
	}
	return r
}

// badNote says what the result lacks, if anything. Not even -quiet hides it.
func (r report) badNote(output string) string {
	if r.BadRecords == 0 || r.Error != "" {
		return ""
	}
	note := fmt.Sprintf("%s: bad records left out of the result: %d", r.Name, r.BadRecords)
	if output != "" {
		note += ", kept in " + storage.Join(output, r.Partition, record.BadFolder)
	}
	return note + "\n"
}

// sampleNote is not hidden by -quiet either.
func (r report) sampleNote() string {
	if r.Sample == 0 || r.Error != "" {
		return ""
	}
	return fmt.Sprintf("%s: this is the result of a sample of %s\n", r.Name, task.Percent(r.Sample))
}

// localityNote is one line, however many steps or partitions the run has.
func (r report) localityNote() string {
	all, ownNode := r.hdfsBytes()
	if all == 0 {
		return ""
	}
	return fmt.Sprintf("%s: %d%% of what map tasks read from HDFS was on their own node\n", r.Name, 100*ownNode/all)
}

func (r report) hdfsBytes() (all, ownNode int64) {
	if len(r.Steps) == 0 {
		return r.HDFSBytes, r.OwnNodeBytes
	}
	for _, s := range r.Steps {
		a, o := s.hdfsBytes()
		all, ownNode = all+a, ownNode+o
	}
	return all, ownNode
}

func (r report) asJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(r)
}
