// Probe has the flows that the tests of schedulers and of ZooKeeper need.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/flow"
	"github.com/sluice/sluice/streaming"
	"github.com/sluice/sluice/streaming/zookeeper"
)

func main() {
	streaming.AddStorage(zookeeper.Scheme, zookeeper.New())
	streaming.Main(diamond(), tangle(), settings(), limited(), ownFlags(), repeat)
}

type note struct {
	Text string      `inject:""`
	Key  string      `inject:""`
	Out  flow.Output `inject:""`
}

// write keeps the parameter, and shows that the secret came. It fails once if $TRAP names a file.
func write(_ context.Context, n *note) error {
	if os.Remove(os.Getenv("TRAP")) == nil {
		return errors.New("trapped")
	}
	file, err := n.Out.Create("text")
	if err == nil {
		_, err = fmt.Fprintf(file, "%q %d\n", n.Text, len(n.Key))
	}
	return err
}

func copier(name string) *mapreduce.Job[string, string, int, string, int] {
	return mapreduce.Aggregate(name, mapreduce.MapFunc(func(line string, emit func(string, int)) error {
		emit(line, 1)
		return nil
	}), mapreduce.Add[int])
}

func diamond() *flow.Flow {
	f := flow.New("diamond").Param("text", "", "to write").
		Secret("key", "to measure").Limit("a {{ kind }}", 2)
	top := flow.Func(f, "top", write).Retry(2, time.Millisecond).Timeout(time.Hour).Kind("a {{ kind }}")
	left, right := flow.Job(f, copier("left.side"), top), flow.Job(f, copier("left_side"))
	right.After(top)
	flow.Command(f, "diamond", "cat", flow.As[string](left).Path()+"/part-00000", right.Path()+"/part-00000")
	return f
}

// tangle's forks do not nest: c needs a, d needs a and b, and e needs b.
func tangle() *flow.Flow {
	f := flow.New("tangle").Param("to", "", "a name that export wants too")
	a, b := flow.Job(f, copier("a")), flow.Command(f, "b", "echo", f.Arg("to"))
	c, d := flow.Job(f, copier("c"), flow.As[string](a)), flow.Job(f, copier("d"), flow.As[string](a), b)
	flow.Job(f, copier("e"), b)
	flow.Job(f, copier("f"), flow.As[string](c), flow.As[string](d))
	flow.Job(f, copier("alone"))
	return f
}

// await says that it has come by making a file in dir, and waits until that is removed.
func await(ctx context.Context, dir string) error {
	name := filepath.Join(dir, strconv.Itoa(os.Getpid()))
	if err := os.WriteFile(name, nil, 0o666); err != nil {
		return err
	}
	for ; ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
		if _, err := os.Stat(name); err != nil {
			return nil //nolint:nilerr // it has been let through
		}
	}
	return errors.Join(ctx.Err(), os.Remove(name))
}

// shower emits the settings for each line. A line "await DIR" first awaits that.
type shower struct {
	Context context.Context `inject:""`
	Rate    int             `inject:""`
	Words   mapreduce.File  `inject:""`
}

func (s *shower) Map(line string, emit func(string, int)) error {
	if dir, ok := strings.CutPrefix(line, "await "); ok {
		if err := await(s.Context, dir); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	file, err := s.Words.Open()
	if err != nil {
		return err
	}
	words, err := io.ReadAll(file)
	emit(fmt.Sprint(s.Rate, " ", string(words)), 1)
	return errors.Join(err, file.Close())
}

func settings() *flow.Flow {
	f := flow.New("settings")
	show := func(name string) *mapreduce.Job[string, string, int, string, int] {
		return mapreduce.Aggregate(name, &shower{}, mapreduce.Add[int]).Param("rate", 0, "to show").File("words", "to show")
	}
	flow.Job(f, show("second")).After(flow.Job(f, show("first")))
	return f
}

// limited fails if it finds two others in the room.
func limited() *flow.Flow {
	f := flow.New("limited").Param("room", "", "a folder").Limit("heavy/1.0", 2)
	flow.Func(f, "hold", func(ctx context.Context, d *struct {
		Room string `inject:""`
	},
	) error {
		if others, err := os.ReadDir(d.Room); err != nil || len(others) >= 2 {
			return errors.Join(err, errors.New("three at once"))
		}
		return await(ctx, d.Room)
	}).Kind("heavy/1.0")
	return f
}

func ownFlags() *flow.Flow {
	f := flow.New("own").Param("step", "", "").Param("params", "", "").Param("limits", "", "")
	flow.Command(f, "echo", "echo", f.Arg("step"), f.Arg("params"), f.Arg("limits"))
	return f
}

type repeater struct {
	Times int    `inject:""`
	Word  string `inject:""`
}

func (r *repeater) Map(_ string, emit func(string, int)) error {
	emit(r.Word, r.Times)
	return nil
}

var repeat = mapreduce.MapOnly("repeat", &repeater{}).Param("times", 1, "").Param("word", mapreduce.Required[string]{}, "")
