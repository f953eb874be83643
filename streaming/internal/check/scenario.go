package check

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"time"

	"github.com/sluice/sluice/internal/files/plan"
	"github.com/sluice/sluice/internal/hadoop/partition"
	"github.com/sluice/sluice/internal/jobdef"
	"github.com/sluice/sluice/internal/jobdef/compare"
	spec "github.com/sluice/sluice/internal/spec"
	"github.com/sluice/sluice/internal/wiring/param"
	"github.com/sluice/sluice/mapreduce"
)

// scenario is one of the ways in which a cluster may run a job.
type scenario struct {
	name  string
	cause compare.Cause

	together        bool // both phases in one process
	bare, elsewhere bool
	zone            string
	offset          time.Duration

	maps, reducers   int // processes, if more than one
	reverse, combine bool
}

const (
	environment compare.Cause = "the job reads an environment variable that a cluster's tasks will not have. Declare a Param or a Secret, and inject it."
	folder      compare.Cause = "the job opens a file by a relative path, and a cluster's tasks will not have it. Declare it with File, and inject it."
	timeZone    compare.Cause = "the job uses the local time zone, as time.Unix and time.Now do. Call UTC or In on the time."
	variable                  = compare.Processes + " A package variable is such a value."
	chance                    = compare.Chance + " A hash seed is random too, in each process."
)

var plainest = scenario{together: true, name: "nothing changed", cause: chance}

// scenarios each change one thing more than those before them have, so that the first
// to differ names the cause. One of the two zones is nearly always in another day.
var scenarios = []scenario{
	{name: "mappers and reducers in separate processes", cause: variable},
	{bare: true, name: "a bare environment", cause: environment},
	{elsewhere: true, name: "another working folder", cause: folder},
	{zone: "Pacific/Kiritimati", offset: 14 * time.Hour, name: "the time zone UTC+14", cause: timeZone},
	{zone: "Pacific/Marquesas", offset: -570 * time.Minute, name: "the time zone UTC-9:30", cause: timeZone},
	{combine: true, name: "the combiner applied", cause: compare.Combiner},
	{reverse: true, name: "values in reverse order", cause: compare.ValueOrder},
	{reverse: true, combine: true, name: "the combiner applied to values in reverse order", cause: compare.CombinerOrder},
	{maps: 3, name: "the records dealt to three processes", cause: compare.Splits},
	{reducers: 3, name: "three reducers", cause: compare.Reducers},
}

// rearranges reports whether s changes how records meet, rather than where they do.
func (s scenario) rearranges() bool { return s.reverse || s.combine || s.maps+s.reducers > 0 }

func (s scenario) appliesTo(j *jobdef.Job) bool {
	switch {
	case j.Reducer == nil:
		return !s.reverse && !s.combine && s.reducers == 0 && s.cause != variable
	case s.combine:
		return j.Middle.Combines()
	default:
		return (!s.reverse || !j.SortValues) && (s.reducers == 0 || j.Reducers == 0)
	}
}

// play runs the job's sample in one scenario.
func (t *trial) play(ctx context.Context, s scenario) (all reply, _ error) {
	ask := func(phase string, r request) (err error) {
		if r.Access, err = t.access(ctx); err != nil {
			return err
		}
		r.Params, r.Files, r.MaxBad, r.Zone = t.params, t.SideFiles, t.Options.MaxBad, int(s.offset.Seconds())
		r.Reverse, r.Combine, r.Partition = s.reverse, s.combine, param.Partition(t.Options.Partition)
		got, err := t.start(ctx, s, phase, r)
		all.Emits, all.Lines = append(all.Emits, got.Emits...), append(all.Lines, got.Lines...)
		return err
	}
	j, hands := t.Job, max(s.maps, 1)
	reducers := cmp.Or(j.Reducers, s.reducers, 1)
	together := s.together && j.Reducer != nil && reducers == 1
	for hand := range hands {
		splits := t.Splits(0)
		for i, split := range splits {
			if j.Sources[split.From].Splitting != mapreduce.ByFile {
				splits[i].Sample.Hand, splits[i].Sample.Hands = int64(hand), int64(hands)
			} else if i%hands != hand { // no engine cuts such a file
				splits[i].From = -1
			}
		}
		r := request{First: hand * len(splits), All: hands * len(splits), Reduce: together}
		r.Splits = slices.DeleteFunc(splits, func(s plan.Split) bool { return s.From < 0 })
		if err := ask(spec.Map, r); err != nil {
			return all, err
		}
	}
	if together || j.Reducer == nil {
		return all, nil
	}
	parts := t.partition(all.Emits, reducers)
	for _, n := range slices.Sorted(maps.Keys(parts)) {
		if err := ask(spec.Reduce, request{Reduce: true, Emits: parts[n], First: n, All: reducers}); err != nil {
			return all, err
		}
	}
	return all, nil
}

func (t *trial) partition(emits []emit, reducers int) map[int][]emit {
	router := partition.Router(t.Job, jobdef.Routing{Reducers: reducers})
	reducerOf := jobdef.TextualOf(t.Job).Partition(router)
	if t.Job.TotalOrder {
		var keys []string
		for _, e := range emits {
			keys = append(keys, e.Key)
		}
		slices.Sort(keys)
		reducerOf = func(key string) int {
			i, _ := slices.BinarySearch(keys, key)
			return i * reducers / len(keys)
		}
	}
	parts := map[int][]emit{}
	for _, e := range emits {
		n := reducerOf(e.Key)
		parts[n] = append(parts[n], e)
	}
	return parts
}

// kept matches what stays in a bare environment: what a process needs to start and to
// reach its storage, and the zone, which has a scenario of its own.
var kept = regexp.MustCompile(`(?i)^((PATH|TZ|TMPDIR|SYSTEMROOT|HTTPS?_PROXY|NO_PROXY)=|HADOOP_|KRB5|AWS_|SSL_CERT_)`)

// start runs one process of this program.
func (t *trial) start(ctx context.Context, s scenario, phase string, r request) (got reply, _ error) {
	program, err := os.Executable()
	var stdin, stdout, stderr bytes.Buffer
	if err := cmp.Or(err, gob.NewEncoder(&stdin).Encode(r)); err != nil {
		return got, err
	}
	cmd := exec.CommandContext(ctx, program, phase, t.Job.ID)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &stdin, &stdout, &stderr, time.Second
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(v string) bool { return s.bare && !kept.MatchString(v) }), Var+"=1")
	if s.zone != "" {
		cmd.Env = append(cmd.Env, "TZ="+s.zone)
	}
	if s.elsewhere {
		if cmd.Dir, err = os.MkdirTemp(t.Dir, ""); err != nil {
			return got, err
		}
	}
	if err := cmd.Run(); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		const tail = 2000
		return got, fmt.Errorf("%w: %s", err, bytes.TrimSpace(stderr.Bytes()[max(stderr.Len()-tail, 0):]))
	}
	if err := gob.NewDecoder(&stdout).Decode(&got); err != nil || got.Err == "" {
		return got, err
	}
	if got.Lost != "" && (s.bare || s.elsewhere) {
		return got, fmt.Errorf("%s:// %w", got.Lost, errLost)
	}
	return got, errors.New(got.Err)
}
