package streaming

import (
	"context"
	"io"

	"github.com/urfave/cli/v3"

	"github.com/sluice/sluice/internal/explain"
	"github.com/sluice/sluice/internal/stdout"
	"github.com/sluice/sluice/internal/task"
)

func mermaidFlag() cli.Flag { return &cli.BoolFlag{Name: "mermaid", Usage: "draw a Mermaid graph"} }

func explainCommand(j *task.Job) *cli.Command {
	return &cli.Command{Flags: []cli.Flag{mermaidFlag()}, Action: func(_ context.Context, c *cli.Command) error {
		out, err := stdout.Take()
		if err != nil {
			return err
		}
		draw := explain.Text
		if c.Bool("mermaid") {
			draw = explain.Mermaid
		}
		wiring, fault := j.Explain(task.Config{})
		if _, err := io.WriteString(results{out}, draw(wiring)); err != nil {
			return err
		}
		return fault
	}}
}
