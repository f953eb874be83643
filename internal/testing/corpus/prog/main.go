// Prog is the corpus as a binary.
package main

import (
	"github.com/sluice/sluice/internal/testing/corpus"
	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/streaming"
)

func main() {
	var jobs []mapreduce.AnyJob
	for _, entry := range corpus.All() {
		jobs = append(jobs, entry.Job)
	}
	streaming.Main(jobs...)
}
