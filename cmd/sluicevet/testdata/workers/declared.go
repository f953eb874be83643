package workers

import (
	"log/slog"
	"os"
	"time"

	"github.com/sluice/sluice/di"
	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/format"
)

var _ = mapreduce.FilterMap(func(seconds int64) (string, int, bool) {
	return time.Unix(seconds, 0).Format(time.DateOnly), 1, true // want: given to FilterMap uses local time
})

var _ = mapreduce.To("late", format.JSONLines[int]()).By(func(int) string {
	return time.Now().UTC().Format(time.DateOnly) // want: given to By reads the clock
})

type Recent struct {
	Region  string
	since   time.Time
	started time.Time
}

func (r *Recent) Map(at time.Time, emit emit) error {
	if at.After(r.since) {
		emit(r.Region, 1)
	}
	slog.Debug("mapped", "started", r.started)
	return nil
}

type today time.Time

type limiter struct{ Last time.Time }

func declare() mapreduce.AnyJob {
	since := time.Now().Add(-time.Hour) // want: Recent.Map reads the clock
	return mapreduce.MapOnly("j", &Recent{
		Region:  os.Getenv("REGION"), // want: Recent.Map reads the environment
		since:   since,
		started: time.Now(),
	}).Wire(func(c *di.Container) {
		di.BindName(c, "day", time.Now().UTC().Format(time.DateOnly)) // want: given to Wire reads the clock
		di.Provide(c, func() today { return today(time.Now()) })      // want: given to Wire reads the clock
		di.Provide(c, func() *limiter { return &limiter{time.Now()} })
		di.Bind(c, time.Now)
	})
}
