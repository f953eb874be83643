package mapreduce

import (
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/sluice/sluice/internal/spec/record"
	"github.com/sluice/sluice/internal/task"
)

// File is a side file, injected by the name given to [Job.File].
type File interface {
	// Open reads the file, decompressed; or a folder's files, one after another.
	Open() (io.ReadCloser, error)
}

// Records reads a side file with the readers that inputs use. With a nil format
// it yields lines as strings, or another job's default output as pairs. Errors
// name the file and the record; after a bad record, the loop may go on.
func Records[T any](file File, format Input[T]) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		parts := []task.Part{{Name: "side file", Open: file.Open}}
		if f, ok := file.(*task.File); ok {
			parts = f.Parts
		}
		for _, part := range parts {
			if !yieldPart(part, inputOf(format), yield) {
				return
			}
		}
	}
}

func yieldPart[T any](part task.Part, in task.Input[T], yield func(T, error) bool) (more bool) {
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
			more = fail(task.AtRecord(reader, func(s string) string { return s }, err)) && record.IsBad(err)
		}
	}
	return false
}

func openPart[T any](part task.Part, in task.Input[T]) (task.Reader[T], io.Closer, error) {
	if err := in.Check(); err != nil {
		return nil, nil, err
	}
	file, err := part.Open()
	if err != nil {
		return nil, nil, err
	}
	reader, err := in.Open(task.Whole{File: part.Name, Reader: file})
	if err != nil {
		return nil, nil, errors.Join(err, file.Close())
	}
	return reader, file, nil
}
