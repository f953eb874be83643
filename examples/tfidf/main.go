// Tfidf scores how much each word marks out each file: its share of the file's
// words, times ln(files / files with the word).
//
//	tfidf run -input DIR -output DIR2
//
// The result is in DIR2/scores.
package main

import (
	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/flow"
	"github.com/sluice/sluice/streaming"
)

// tfidf declares the flow, and returns its last step.
func tfidf() *flow.Step[mapreduce.Pair[Term, float64]] {
	f := flow.New("tfidf")

	// These three read -input, side by side.
	counts := flow.Job(f, mapreduce.New("counts", &Terms{}, Total[Term]{}).Combine(mapreduce.Add))
	lengths := flow.Job(f, mapreduce.New("lengths", &Lengths{}, Total[string]{}).Combine(mapreduce.Add))
	files := flow.Job(f, mapreduce.MapOnly("files", &CountFiles{}).Input(FileNames{}))

	scores := flow.Job(f, scoreJob(), counts).File("lengths", lengths)
	flow.Derive(scores, "files", files, func(c flow.Counters) int64 { return c.Get("Files") })
	return scores
}

func main() { streaming.Main(tfidf().Flow()) }
