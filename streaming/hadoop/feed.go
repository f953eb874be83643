package hadoop

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/files/storage"
	"github.com/sluice/sluice/internal/hadoop/contract"
	"github.com/sluice/sluice/mapreduce"
)

// This file has Hadoop feed the mappers the lines of files that only it can open.

// maxNamed is how many files fit on a command line with room to spare.
const maxNamed = 2000

// canFeed reports whether Hadoop's lines would be the job's records.
func (s *submission) canFeed() bool {
	_, otherLines := s.hadoop.conf[lineDelimiter] // which nothing can unset
	return !s.Job.IsJoin() && s.Job.Sources[0].Splitting == mapreduce.ByLine && !otherLines &&
		(!s.Job.TotalOrder || s.Options.Reducers == 1) && s.Options.Sample == 0 && s.Options.Partition == "" &&
		// Hadoop reads a file as often as it is named, and no hidden name at all.
		!slices.ContainsFunc(s.Inputs[0], func(f storage.File) bool { return f.Repeated || !contract.CanFeed(f.Path) }) &&
		!slices.ContainsFunc(s.Options.Input, func(pattern string) bool {
			return pattern == storage.Stdin || !s.FS.Foreign(pattern) && !s.reachable(pattern) || storage.Hidden(path.Base(pattern))
		})
}

// planFeed settles whether Hadoop is to feed the input, and what it is told to read.
func (s *submission) planFeed(ctx context.Context) (err error) {
	files := s.Inputs[0]
	if !s.canFeed() || !slices.ContainsFunc(files, func(f storage.File) bool { return s.hadoopOnly[f.Path] }) {
		return nil
	}
	s.manifest.Feed = contract.NewFeed(files, cmp.Or(s.tuning.splitSize, s.tuning.minSplitSize, clusterSplit))
	s.manifest.Splits = s.manifest.Feed.Splits
	// Hadoop's wildcards enter hidden folders. Tasks pass over what is there, but
	// Hadoop would still read it, and fail on a file that is half written.
	awkward := func(f storage.File) bool { return globSyntax.MatchString(f.Path) || strings.Contains(f.Path, "${") }
	if s.sawHidden && len(files) <= maxNamed && !slices.ContainsFunc(files, awkward) {
		for _, f := range files {
			s.manifest.HadoopInputs = append(s.manifest.HadoopInputs, f.Path)
		}
		return nil
	}
	for _, pattern := range s.Options.Input {
		if !s.FS.Foreign(pattern) {
			if pattern, err = s.FS.Abs(ctx, pattern); err != nil {
				return err
			}
		}
		s.manifest.HadoopInputs = append(s.manifest.HadoopInputs, pattern)
	}
	return nil
}

// misorders reports whether the parts would be out of order if Hadoop named them,
// which it does by the size of their splits.
func (s *submission) misorders() bool {
	return s.Job.Reducer == nil && s.manifest.Feed != nil && s.manifest.Feed.Splits > 1
}
