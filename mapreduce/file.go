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
		parts := []jobdef.Part{{Name: "side file", Open: file.Open}}
		if f, ok := file.(*jobdef.File); ok {
			parts = f.Parts
		}
		for _, part := range parts {
			if !yieldPart(part, jobdef.InputOf(format), yield) {
				return
			}
		}
	}
}

func yieldPart[T any](part jobdef.Part, in Input[T], yield func(T, error) bool) (more bool) {
	fail := func(err error) bool {
		if record.IsBad(err) {
			// A mapper that passes this on must not have its own record set aside.
			err = errors.New(err.Error())
		}
		return yield(*new(T), fmt.Errorf("%s: %w", part.Name, err))
	}
	reader, closer, err := openPart(part, in)
	if err != nil {
		fail(err)
		return false
	}
	defer closer.Close() //nolint:errcheck // it was only read
	var rec T
	for more = true; more; {
		switch err := reader.Read(&rec); err {
		case nil:
			more = yield(rec, nil)
		case io.EOF:
			return true
		default:
			more = fail(task.AtRecord(reader, err)) && record.IsBad(err)
		}
	}
	return false
}

func openPart[T any](part jobdef.Part, in Input[T]) (Reader[T], io.Closer, error) {
	if err := spec.CheckFormat(in); err != nil {
		return nil, nil, err
	}
	file, err := part.Open()
	if err != nil {
		return nil, nil, err
	}
	reader, err := in.Open(jobdef.Whole{File: part.Name, Reader: file})
	if err != nil {
		return nil, nil, errors.Join(err, file.Close())
	}
	return reader, file, nil
}
