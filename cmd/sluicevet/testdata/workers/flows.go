package workers

import (
	"context"

	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/flow"
)

func runBoth(ctx context.Context, engine mapreduce.Engine, job mapreduce.AnyJob, f *flow.Flow) {
	_, _ = engine.Run(ctx, job, mapreduce.Options{})
	_, _ = f.Run(ctx, engine, flow.Options{})
	_, _ = engine.Run(ctx, f, mapreduce.Options{}) // want: not a flow
}
