// Clickstream is a nightly pipeline. It turns a day of click events into three tables:
// sessions, rejected events, and a summary by country. docs/nightly.md explains it.
package main

import (
	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/flow"
	"github.com/sluice/sluice/streaming"
)

func clickstream() *flow.Step[mapreduce.Pair[Market, Totals]] {
	f := flow.New("clickstream")
	return flow.Job(f, summary, flow.Job(f, sessions))
}

func main() { streaming.Main(clickstream().Flow()) }
