package mapreduce

import (
	"context"
	"io"
	"log/slog"
	"time"

	spec "github.com/sluice/sluice/internal/spec"
)

// Engine runs jobs: package local on this machine, package hadoop on a cluster.
type Engine interface {
	// Run checks the job's wiring, runs it, and commits its output, all or
	// nothing. It stops promptly once ctx is done.
	Run(ctx context.Context, job AnyJob, opts Options) (Result, error)
}

// Options describe one run of a job, on any engine.
type Options struct {
	// Input lists files, folders, globs, URLs, or "-" for Stdin.
	Input []string
	// Sources is Input for each source of a [Join], by name.
	Sources map[string][]string
	// Output is the folder to write. If empty, results go to Stdout.
	Output string
	// Partition, such as "dt=2027-01-03", is the one folder of that level that the
	// run reads in its inputs and replaces in each output. Its value is injected by
	// its name. A range, "dt=2027-01-01..2027-01-07", runs each day in turn, even
	// after one has failed.
	Partition string
	// Overwrite replaces an existing Output, once the new result is whole.
	Overwrite bool
	// AllowEmpty lets an input with no records, or an empty source of a join, replace
	// a larger result. A Partition may always be empty.
	AllowEmpty bool
	// ReplaceFolders replaces just the folders that a job with [Job.OutputBy]
	// writes, each all or nothing, and keeps the others.
	ReplaceFolders bool
	// Compress is "gzip" or "zstd" to compress the output.
	Compress string
	// Reducers is 1 by default, unless the job fixes it.
	Reducers int
	// Params gives parameters and secrets by name, spelt as on a command line.
	Params map[string]string
	// Files gives the path of each side file, by name.
	Files map[string]string
	// MaxBad is how many bad records to let through, in the whole job.
	MaxBad int64
	// MaxBadShare, unless 0, is the share of the input's records that may be bad,
	// such as 0.001. If MaxBad is set too, both apply.
	MaxBadShare float64
	// Sample, unless 0, is the share of the records to read, such as 0.01. Every
	// run on the same files reads the same ones. Of a join's sources, only the
	// largest is sampled.
	Sample float64

	// Stdin and Stdout are the process's by default.
	Stdin  io.Reader
	Stdout io.Writer
	// Storage opens URLs, by scheme. The local disk needs no entry.
	Storage map[string]Storage
	// Logger is what workers are injected with; slog.Default by default.
	Logger *slog.Logger
	// Progress is called now and then, from one goroutine at a time.
	Progress func(Progress)
}

// Progress is how far a run has come.
type Progress struct {
	// Map and Reduce go from 0 to 1.
	Map, Reduce float64
	// ID and URL identify the job on a cluster.
	ID, URL string
}

// Result is what a run reports, even one that failed.
type Result struct {
	// Counters is by group, then name. The job's own are grouped under its name.
	Counters map[string]map[string]int64
	Stats    Stats
	// ID and URL identify the job on a cluster.
	ID, URL string
	// Partitions has each day of a range. Counters then has their sums.
	Partitions []PartitionResult
}

// PartitionResult is the outcome of one day of a range.
type PartitionResult struct {
	Partition string
	Result
	Start, End time.Time
	Err        error
}

// Stats says where the work of a run went.
//
//	struct {
//		Tasks []TaskStats // those that succeeded
//		Emits int64       // of mappers to reducers, before any combiner
//		Keys  []KeyStats  // the heaviest first, estimated from a sample
//
//		HDFSBytes    int64 // that map tasks under Hadoop read from DataNodes
//		OwnNodeBytes int64 // those of them that came from the task's own node
//	}
type Stats = spec.Stats

// TaskStats describes one task.
//
//	struct {
//		Phase   string
//		Number  int
//		Path    string // of a map task's file
//		Seconds float64
//		Records int64 // that a map task read, or the keys of a reduce task
//	}
type TaskStats = spec.TaskStats

// KeyStats estimates how often mappers emitted a key.
//
//	struct {
//		Key   string
//		Emits int64
//	}
type KeyStats = spec.KeyStats
