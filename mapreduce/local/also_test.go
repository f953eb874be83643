package local_test

import (
	"errors"
	"iter"
	"maps"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice/sluice/di"
	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/format"
)

// auditor is a task's own object, which writes as it is closed.
type auditor struct {
	Notes mapreduce.Out[string] `inject:""`
}

func (a *auditor) Close() error {
	a.Notes("closed")
	return nil
}

type noting struct {
	Notes mapreduce.Out[string] `inject:""`
	Seen  mapreduce.Out[string] `inject:",optional"`
	Audit *auditor              `inject:",optional"`
}

func (n *noting) Setup() error {
	n.Notes("set up")
	return nil
}

func (n *noting) Map(line string, emit func(string, int)) error {
	if n.Notes(line); n.Seen != nil {
		n.Seen(line)
	}
	if emit(line, 1); line == "bad" {
		return mapreduce.Bad(errors.New("no good"))
	}
	return nil
}

func (n *noting) Reduce(key string, _ iter.Seq[int], emit func(string, int)) error {
	n.Notes(strings.ToUpper(key))
	emit(key, 1)
	return nil
}

func TestNamedOutputs(t *testing.T) {
	notes := mapreduce.To("notes", format.JSONLines[string]())
	seen := mapreduce.To("seen", format.JSONLines[string]()).By(func(s string) string { return "letter=" + s })
	for name, c := range map[string]struct {
		job  mapreduce.AnyJob
		want map[string]string
	}{
		"map-only, with folders": {mapreduce.MapOnly("j", &noting{}).Also(notes, seen), map[string]string{
			"j/part-00000": "a 1,b 1,", "j/part-00001": "c 1,d 1,",
			"notes/part-00000.jsonl": "set up,a,b,", "notes/part-00001.jsonl": "set up,c,d,",
			"seen/letter=a/part-00000.jsonl": "a,", "seen/letter=b/part-00000.jsonl": "b,",
			"seen/letter=c/part-00001.jsonl": "c,", "seen/letter=d/part-00001.jsonl": "d,",
		}},
		"both phases, but not the sample": {mapreduce.New("j", &noting{}, &noting{}).Also(notes).TotalOrder().Reducers(2), map[string]string{
			"j/part-00000": "a 1,b 1,", "j/part-00001": "c 1,d 1,",
			"notes/part-m-00000.jsonl": "set up,a,b,", "notes/part-m-00001.jsonl": "set up,c,d,",
			"notes/part-00000.jsonl": "set up,A,B,", "notes/part-00001.jsonl": "set up,C,D,",
		}},
		"a closer writes, and an unused output has a file": {
			mapreduce.MapOnly("j", &struct {
				noting
				Unused mapreduce.Out[int] `inject:""`
			}{}).Also(notes, mapreduce.To("unused", format.JSONLines[int]())).
				Wire(func(c *di.Container) { di.Provide(c, func() *auditor { return new(auditor) }) }),
			map[string]string{
				"j/part-00000": "a 1,b 1,", "j/part-00001": "c 1,d 1,", "unused/part-00000.jsonl": "",
				"notes/part-00000.jsonl": "set up,a,b,closed,", "notes/part-00001.jsonl": "set up,c,d,closed,",
			}},
	} {
		t.Run(name, func(t *testing.T) {
			files, _, err := tryOn(t, c.job, mapreduce.Options{MaxBad: 1})
			require.NoError(t, err)
			require.Contains(t, files, "_SUCCESS")
			got := map[string]string{}
			for name, text := range maps.All(files) {
				if name[0] != '_' {
					got[name] = strings.NewReplacer("\n", ",", "\t", " ", `"`, "").Replace(text)
				}
			}
			assert.Equal(t, c.want, got)
		})
	}
}

func TestNamedOutputsThatAreWiredWrongly(t *testing.T) {
	to := func(name string) mapreduce.AnyDestination { return mapreduce.To(name, format.JSONLines[string]()) }
	for want, job := range map[string]mapreduce.AnyJob{
		`nothing injects the output "spare"`: mapreduce.MapOnly("j", &noting{}).Also(to("notes"), to("spare")),
		`two outputs are named "Notes"`:      mapreduce.MapOnly("notes", &noting{}).Also(to("Notes")),
		`the output "notes" has no format`:   mapreduce.MapOnly("j", &noting{}).Also(mapreduce.To[string]("notes", nil)),
		`output name "../x"`:                 mapreduce.MapOnly("j", &noting{}).Also(to("notes"), to("../x")),
		"noting.Notes":                       mapreduce.MapOnly("j", &noting{}).Also(mapreduce.To("notes", format.JSONLines[int]())),
		"auditor.Notes": mapreduce.MapOnly("j", &noting{}).Also(to("notes")).
			Share(func(c *di.Container) { di.Bind(c, &auditor{}) }),
	} {
		files, _, err := tryOn(t, job, mapreduce.Options{})
		assert.ErrorContains(t, err, want)
		assert.Empty(t, files)
	}
}
