package export

import (
	"cmp"
	_ "embed" // for the operator
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/sluice/sluice/internal/spec/usage"
	"github.com/sluice/sluice/internal/wiring/param"
)

//go:embed step.py
var operator string

// Airflow gives a DAG, and the pools of its kinds if it has any.
func Airflow(f Flow) (Files, error) {
	if err := checkCron(f.Schedule); err != nil {
		return nil, usage.Errorf("-schedule %q: %w", f.Schedule, err)
	}
	args := append([]string{cmp.Or(f.Program, f.Binary)}, f.Args...)
	settings, partition := f.timetable()
	if partition == "None" && f.Partition != "" {
		args = append(args, "-partition", f.Partition)
	}
	var dag strings.Builder
	fmt.Fprintf(&dag, "# %s\n%s\n\nPARTITION = %s\nCOMMAND = [", f.mark(), operator, partition)
	for i, arg := range args {
		if !utf8.ValidString(arg) {
			return nil, fmt.Errorf("%q is not UTF-8, which a DAG must be", arg)
		}
		separator := " "
		if i == 0 || strings.HasPrefix(arg, "-") {
			separator = "\n    "
		}
		fmt.Fprintf(&dag, "%s%+q,", separator, arg) // Python reads all of Go's escapes alike
	}
	fmt.Fprintf(&dag, "\n]\n\nwith DAG(\n    %q,\n    %s,\n):\n    steps = {}\n", f.Name, strings.Join(settings, ",\n    "))
	pools := map[string]any{}
	for _, s := range f.Steps {
		fmt.Fprintf(&dag, "    steps[%q] = SluiceStep(task_id=%[1]q", s.Name)
		if s.Retries > 0 {
			fmt.Fprintf(&dag, ", retries=%d, retry_delay=%s, retry_exponential_backoff=2", s.Retries, timedelta(s.Backoff))
		}
		if s.Timeout > 0 && (s.Kind == "" || !f.Waits) {
			fmt.Fprintf(&dag, ", execution_timeout=%s", timedelta(s.Timeout))
		}
		if s.Kind != "" {
			pool := f.Name + "." + strings.ToValidUTF8(s.Kind, "_")
			pools[pool] = map[string]any{"slots": s.Limit, "description": f.mark(), "include_deferred": false}
			fmt.Fprintf(&dag, ", pool=%+q", pool)
		}
		dag.WriteString(")\n")
		for _, needed := range needs(s) {
			fmt.Fprintf(&dag, "    steps[%q] >> steps[%q]\n", needed, s.Name)
		}
	}
	files := Files{f.Name + "_dag.py": dag.String()}
	if len(pools) > 0 {
		text, _ := json.MarshalIndent(pools, "", "  ") // it holds only strings, numbers and booleans
		files[f.Name+"_pools.json"] = string(text) + "\n"
	}
	return files, nil
}

func timedelta(d time.Duration) string {
	return "timedelta(seconds=" + strconv.FormatFloat(d.Seconds(), 'f', -1, 64) + ")"
}

// timetable gives the DAG's settings, and in Python the strftime format of its partition.
func (f Flow) timetable() (settings []string, partition string) {
	p := param.Partition(f.Partition)
	from, to, isRange := strings.Cut(p.Value(), "..")
	for layout, format := range map[string]string{time.DateOnly: "%Y-%m-%d", "20060102": "%Y%m%d"} {
		first, err := time.Parse(layout, from)
		if err != nil {
			continue
		}
		// By default a run's logical date is the day that it starts on, whose input is not whole yet.
		const day = "datetime(2006, 1, 2, tzinfo=timezone.utc)"
		settings = []string{
			fmt.Sprintf(`schedule=CronDataIntervalTimetable(%+q, timezone="UTC")`, cmp.Or(f.Schedule, "0 0 * * *")),
			"start_date=" + first.Format(day), "catchup=False",
		}
		if last, _ := time.Parse(layout, to); isRange {
			settings = append(settings[:2], "end_date="+last.Format(day)+" + timedelta(days=1, seconds=-1)", "catchup=True")
		}
		return settings, strconv.Quote(p.Name() + "=" + format)
	}
	schedule := "None"
	if f.Schedule != "" {
		schedule = strconv.QuoteToASCII(f.Schedule)
	}
	return []string{"schedule=" + schedule, "catchup=False", "max_active_runs=1"}, "None"
}
