package main

import (
	"fmt"
	"iter"
	"os"
	"strings"

	"github.com/sluice/sluice/mapreduce"
)

// trouble tells the first attempt of a phase's first task, on Hadoop.
type trouble struct {
	Task    mapreduce.Task `inject:""`
	Markers string         `inject:""`
	records int
}

// due is true once that attempt has done some of its work.
func (t *trouble) due() bool {
	t.records++
	return t.records == 50 && t.Markers != "" && t.Task.Partition == 0 && t.Task.Attempt == 0 && os.Getenv("mapreduce_task_attempt_id") != ""
}

// ByUser maps lines of a day and a user.
type ByUser struct {
	trouble
	Counters *mapreduce.Counters `inject:""`
}

func (m *ByUser) Map(line string, emit mapreduce.Emit[int, string]) error {
	if m.due() {
		announce(m.Markers + "/map")
		self, _ := os.FindProcess(os.Getpid())
		return self.Kill()
	}
	var day string
	var user int
	if _, err := fmt.Sscan(line, &day, &user); err != nil {
		return mapreduce.Bad(err)
	}
	// More names than Hadoop takes, and none that it would keep as it is.
	m.Counters.Get(fmt.Sprintf("%s, é %d", strings.Repeat("long", 20), user%200)).Add(1)
	emit(user, day)
	return nil
}

// Visits emits each user's days.
type Visits struct {
	trouble
	Users *mapreduce.Counter `inject:""`
}

func (r *Visits) Reduce(user int, days iter.Seq[string], emit mapreduce.Emit[int, string]) error {
	if r.due() {
		hold(r.Markers + "/reduce")
	}
	r.Users.Add(1)
	for day := range days {
		emit(user, day)
	}
	return nil
}

var days = mapreduce.New("days", &ByUser{}, &Visits{}).SortValues().TotalOrder().
	OutputBy(func(_ int, day string) string { return "dt=" + day }).
	Param("markers", "", "if set, one attempt of each phase leaves its name in this folder, and does not finish")
