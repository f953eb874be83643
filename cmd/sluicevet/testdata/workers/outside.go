package workers

import (
	"context"
	"hash/maphash"
	"log/slog"
	"math/rand/v2"
	"os"
	"time"

	"github.com/sluice/sluice/cmd/sluicevet/testdata/helper"
	"github.com/sluice/sluice/di"
	"github.com/sluice/sluice/mapreduce"
)

type emit = mapreduce.Emit[string, int]

var (
	seed  = maphash.MakeSeed() // want: differs in each process
	now   = time.Now           // want: reads the clock
	mode  string
	built = time.Now()
)

func init() { mode = os.Getenv("MODE") } // want: reads the environment

type Outside struct {
	Lines *mapreduce.Counter `inject:""`
}

func day(seconds int64) time.Time { return time.Unix(seconds, 0) } // want: local time

func (o *Outside) Map(line string, emit emit) error {
	emit(line, time.Now().Year())      // want: Outside.Map reads the clock with time.Now
	emit(line, rand.IntN(3))           // want: unseeded random numbers with rand.IntN
	emit(line, int(o.Lines.Value()))   // want: this task's share
	emit(helper.Region, 1)             // want: (through helper.Region, at helper/helper.go:10)
	emit(line, int(helper.Age(now()))) // want: (through helper.Age, at helper/helper.go:14)
	emit(mode, int(maphash.String(seed, line)))
	emit(line, day(1).Hour())
	t, _ := time.ParseInLocation(time.DateOnly, line, time.Local) // want: local time
	emit(line, int(t.Unix()))
	if _, err := os.ReadFile("stop.txt"); err != nil { // want: Job.File
		return os.WriteFile("log", nil, 0o600) // want: stays on the task's machine
	}
	emit(line, rand.Int()) //sluicevet:ignore
	return nil
}

type Clock interface{ Now() time.Time }

type systemClock struct{}

func (systemClock) Now() time.Time { return time.Now() }

type Innocent struct {
	Clock   Clock              `inject:""`
	Millis  *mapreduce.Counter `inject:""`
	started time.Time
	random  *rand.Rand
}

func (n *Innocent) Setup() error {
	n.started, n.random = time.Now(), rand.New(rand.NewPCG(1, 2))
	f, err := os.CreateTemp("", "")
	if err == nil {
		_, err = os.ReadFile(f.Name())
	}
	return err
}

func (n *Innocent) Map(line string, emit emit) error {
	start := time.Now()
	_, cancel := context.WithDeadline(context.Background(), start.Add(time.Second))
	defer cancel()
	time.Sleep(time.Duration(rand.IntN(10)) * time.Millisecond)
	if time.Since(start) > time.Second || n.Millis.Value() > 1000 {
		slog.Warn("slow", "since", time.Since(n.started), "built", built)
	}
	n.Millis.Add(time.Since(start).Milliseconds())
	t := time.Unix(1, 0)
	t = t.UTC()
	emit(t.Format(time.DateOnly), time.Unix(1, 0).UTC().Hour()+int(time.Unix(1, 0).Sub(n.Clock.Now()))+n.random.Int())
	emit(helper.Excused(), 1)
	//sluicevet:ignore the result is meant to vary
	emit(line,
		rand.Int())
	return nil
}

func notAWorker() time.Time { return time.Now() }

func loadWords() ([]byte, error) { return os.ReadFile("words.txt") } // want: the function given to Share reads a local file

var _ = mapreduce.MapOnly("j", &Innocent{}).
	Share(func(c *di.Container) { di.Provide(c, loadWords) }).
	Wire(func(c *di.Container) { di.Bind(c, func() time.Time { return time.Now() }) }).
	OutputBy(func(string, int) string { return time.Now().Format(time.DateOnly) }) // want: given to OutputBy reads the clock
