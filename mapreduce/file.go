package mapreduce

import (
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/sluice/sluice/internal/jobdef"
	spec "github.com/sluice/sluice/internal/spec"
	"github.com/sluice/sluice/internal/spec/record"
	"github.com/sluice/sluice/internal/task"
)

// File is a side file, injected by the name given to [Job.File].
//
//	interface {
//		// Open reads the file, decompressed; or a folder's files, one after another.
//		Open() (io.ReadCloser, error)
//	}
type File = spec.File

// Records reads a side file with the readers that inputs use. With a nil format
// it yields lines as strings, or another job's default output as pairs. Errors
// name the file and the record; after a bad record, the loop may go on.
func Records[T any](file File, format Input[T]) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		in := jobdef.InputOf(format)
		if f, ok := file.(*jobdef.File); ok {
			for _, part := range f.Parts {
				if !yieldPart(part.Open(), in, yield) {
					return
				}
			}
			return
		}
		r, err := file.Open()
		if err != nil {
			yield(*new(T), fmt.Errorf("side file: %w", err))
			return
		}
		defer r.Close() //nolint:errcheck // it was only read
		yieldPart(jobdef.Whole{File: "side file", Reader: r}, in, yield)
	}
}

func yieldPart[T any](part jobdef.OpenSplit, in Input[T], yield func(T, error) bool) (more bool) {
	fail := func(err error) bool {
		if record.IsBad(err) {
			// A mapper that passes this on must not have its own record set aside.
			err = errors.New(err.Error())
		}
		return yield(*new(T), fmt.Errorf("%s: %w", part.Name(), err))
	}
	defer part.Close() //nolint:errcheck // a loop that reaches the end checks it
	var reader Reader[T]
	err := spec.CheckFormat(in)
	if err == nil {
		reader, err = in.Open(part)
	}
	if err != nil {
		fail(err)
		return false
	}
	var rec T
	for more = true; more; {
		switch err := reader.Read(&rec); err {
		case nil:
			more = yield(rec, nil)
		case io.EOF:
			err := part.Close()
			return err == nil || fail(err)
		default:
			more = fail(task.AtRecord(reader, err)) && record.IsBad(err)
		}
	}
	return false
}
