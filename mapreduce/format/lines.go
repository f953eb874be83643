package format

import (
	"errors"
	"io"

	"github.com/sluice/sluice/internal/text/lines"
	"github.com/sluice/sluice/mapreduce"
)

// Lines reads each line, blank or not, with parse. The line has no ending, and is
// safe to keep. An error from parse makes a bad record. Many tasks call parse at once.
func Lines[T any](parse func(line string) (T, error)) mapreduce.Input[T] {
	f := parsedLines[T]{parse: parse}
	if parse == nil {
		f.checked = check("Lines", errors.New("the parse function is nil"))
	}
	return f
}

type parsedLines[T any] struct {
	parse func(string) (T, error)
	checked
}

func (parsedLines[T]) Splitting() mapreduce.Splitting { return mapreduce.ByLine }

func (f parsedLines[T]) Open(s mapreduce.Split) (mapreduce.Reader[T], error) {
	if f.err != nil {
		return nil, f.err
	}
	r, err := lines.OpenText(s)
	if err != nil {
		return nil, err
	}
	return &parsingReader[T]{r, f.parse}, nil
}

type parsingReader[T any] struct {
	*lines.Reader
	parse func(string) (T, error)
}

func (r *parsingReader[T]) Read(rec *T) error {
	var line string
	err := r.Reader.Read(&line)
	if err != nil {
		return err
	}
	if *rec, err = r.parse(line); errors.Is(err, io.EOF) {
		// fmt.Sscan gives it for a short line. It must not pass for the end of the file.
		err = errors.New("the line ends too soon: " + err.Error())
	}
	return mapreduce.Bad(err)
}
