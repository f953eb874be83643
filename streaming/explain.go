package streaming

import (
	"cmp"
	"context"
	"io"

	"github.com/urfave/cli/v3"

	"github.com/sluice/sluice/internal/jobdef"
	"github.com/sluice/sluice/internal/jobdef/graph"
	"github.com/sluice/sluice/internal/wiring/param"
	"github.com/sluice/sluice/mapreduce/flow"
	"github.com/sluice/sluice/streaming/internal/explain"
	"github.com/sluice/sluice/streaming/internal/stdout"
)

func explainCommand(j *jobdef.Job) *cli.Command {
	return drawing(func(p param.Partition) (*jobdef.Checked, error) { return j.Explain(jobdef.Config{Partition: p}) }, explain.Text, explain.Mermaid)
}

func explainFlowCommand(f *flow.Flow, _ graph.Graph) *cli.Command {
	return drawing(func(p param.Partition) (graph.Graph, error) {
		g := graph.Of(f, graph.Test{Partition: p})
		return g, g.Fault
	}, explain.FlowText, explain.FlowMermaid)
}

// drawing is a command that draws what check gives, even if it is faulty.
func drawing[T any](check func(param.Partition) (T, error), text, mermaid func(T) string) *cli.Command {
	flags := []cli.Flag{&cli.BoolFlag{Name: "mermaid", Usage: "draw a Mermaid graph"}, partitionFlag()}
	return &cli.Command{Flags: flags, Action: func(_ context.Context, c *cli.Command) error {
		given, err := readPartition(c)
		if err != nil {
			return err
		}
		partitions, err := param.Partitions(given)
		if err != nil {
			return err
		}
		out, err := stdout.Take()
		if err != nil {
			return err
		}
		if c.Bool("mermaid") {
			text = mermaid
		}
		subject, fault := check(partitions[0])
		_, err = io.WriteString(results{out}, text(subject))
		return cmp.Or(fault, err)
	}}
}
