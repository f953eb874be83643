package streaming

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/task"
	"github.com/sluice/sluice/mapreduce"
)

// skewNotes names a key or a task that dominates a run which is large enough to suffer from it.
func (r report) skewNotes() (notes string) {
	for _, s := range r.Steps {
		notes += s.skewNotes()
	}
	r.Name = strings.TrimSpace(r.Name + " " + r.Partition)
	if r.Emits >= 10_000 && len(r.Keys) > 0 && 5*r.Keys[0].Emits >= r.Emits {
		notes += fmt.Sprintf("%s: the key %s has about %d%% of the mappers' emits\n", r.Name, task.Excerpt(r.Keys[0].Key), 100*r.Keys[0].Emits/r.Emits)
	}
	for _, phase := range []string{"map", "reduce"} {
		tasks := slices.DeleteFunc(slices.Clone(r.Tasks), func(t mapreduce.TaskStats) bool { return t.Phase != phase })
		slices.SortFunc(tasks, func(a, b mapreduce.TaskStats) int { return cmp.Compare(b.Seconds, a.Seconds) })
		if len(tasks) > 1 && tasks[0].Seconds >= max(1, 3*tasks[1].Seconds) {
			name := strings.TrimSpace(fmt.Sprint(tasks[0].Number, " ", printable(tasks[0].Path)))
			notes += fmt.Sprintf("%s: %s task %s took %.1fs, and no other more than %.1fs\n", r.Name, phase, name, tasks[0].Seconds, tasks[1].Seconds)
		}
	}
	return notes
}
