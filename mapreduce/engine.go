package mapreduce

import (
	"context"
	"io"
	"log/slog"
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
	// Overwrite replaces an existing Output, once the new result is whole.
	Overwrite bool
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
	// ID and URL identify the job on a cluster.
	ID, URL string
}
