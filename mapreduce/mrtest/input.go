package mrtest

import (
	"cmp"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/jobdef/output"
	spec "github.com/sluice/sluice/internal/spec"
	"github.com/sluice/sluice/internal/task"
	"github.com/sluice/sluice/mapreduce"
)

const defaultFile = "input"

// input is one file of a test.
type input interface {
	name() string
	// cuts lists the places where it is worth cutting the file.
	cuts(mapreduce.Splitting) []int
	// split is the part between two cuts. The last ends at math.MaxInt.
	split(start, end int) spec.Split
}

type typedInput[T any] struct {
	file    string
	records []T
}

func (in typedInput[T]) name() string { return in.file }

func (in typedInput[T]) cuts(s mapreduce.Splitting) (cuts []int) {
	for i := 1; i < len(in.records) && s != mapreduce.ByFile; i++ {
		cuts = append(cuts, i)
	}
	return cuts
}

// split copies the records, since a mapper may change what it is given.
func (in typedInput[T]) split(start, end int) spec.Split {
	records := slices.Clone(in.records[start:min(end, len(in.records))])
	if _, isText := any(records).([]string); !isText {
		capture := output.Capturer[T]()
		for i := range records {
			records[i] = *detached(capture(records[i])).(*T)
		}
	}
	return &task.Slice[T]{File: in.file, Records: records, First: start}
}

type textInput struct {
	file, text string
	path       string // if it is more than file
}

func (in textInput) name() string { return in.file }

// cuts falls at the ends of lines, of which a long text offers only some: a
// format may read the header again for each split.
func (in textInput) cuts(s mapreduce.Splitting) (cuts []int) {
	const most = 128
	every, seen := 1+strings.Count(in.text, "\n")/most, 0
	for i := 1; i < len(in.text)-1 && s != mapreduce.ByFile; i++ {
		if in.text[i] == '\n' {
			if seen++; seen%every == 0 {
				cuts = append(cuts, i)
			}
		}
	}
	return cuts
}

func (in textInput) split(start, end int) spec.Split { return textSplit{in, start, end} }

type textSplit struct {
	textInput
	start, end int
}

func (s textSplit) Name() string { return s.file }

func (s textSplit) Path() string { return cmp.Or(s.path, s.file) }

func (s textSplit) Bounds() (start, end int64) {
	if s.end == math.MaxInt {
		return int64(s.start), math.MaxInt64
	}
	return int64(s.start), int64(s.end)
}

func (s textSplit) Open(offset int64) (io.Reader, error) {
	return strings.NewReader(s.text[min(offset, int64(len(s.text))):]), nil
}

func (s textSplit) RandomAccess() (*io.SectionReader, error) {
	return io.NewSectionReader(strings.NewReader(s.text), 0, int64(len(s.text))), nil
}

func (textSplit) Close() error { return nil }
