package streaming

import (
	"cmp"
	"context"
	"io"
	"sync"
	"time"

	"github.com/urfave/cli/v3"

	"github.com/sluice/sluice/internal/task/profile"
	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/streaming/hadoop"
)

// startProfiles profiles this process, or the tasks if *engine is Hadoop. finish
// writes the files that the flags name: of the slowest task, if there are several.
func startProfiles(ctx context.Context, c *cli.Command, engine *mapreduce.Engine, output string, inputs []string) (finish func() error, err error) {
	cpu, cpuErr := openAside(ctx, c, "cpuprofile", output, inputs)
	memory, memoryErr := openAside(ctx, c, "memprofile", output, inputs)
	if err := cmp.Or(cpuErr, memoryErr); err != nil || cpu.file == nil && memory.file == nil {
		return func() error { return nil }, err
	}
	var mu sync.Mutex
	var slowest profile.Profiles
	stop := func() profile.Profiles { return slowest }
	if e, ok := (*engine).(hadoop.Engine); ok {
		e.Profile = func(took time.Duration, cpu, memory []byte) {
			mu.Lock()
			defer mu.Unlock()
			if took > slowest.Took {
				slowest = profile.Profiles{Took: took, CPU: cpu, Memory: memory}
			}
		}
		*engine = e
	} else {
		stop, err = profile.Start()
	}
	return func() error {
		p := stop()
		return cmp.Or(cpu.write(raw(p.CPU)), memory.write(raw(p.Memory)))
	}, err
}

func raw(data []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}
}
