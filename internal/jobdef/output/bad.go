package output

import (
	"io"

	"github.com/sluice/sluice/internal/codec"
	"github.com/sluice/sluice/internal/spec/record"
	"github.com/sluice/sluice/internal/task"
)

// BadFile writes one task's bad records under _bad, a line each: file, place,
// cause and text. It makes no file until there is a record.
type BadFile struct {
	Create func(name string) (io.WriteCloser, error)
	Part   int
	file   io.WriteCloser
}

// Keep writes b.
func (f *BadFile) Keep(b task.Bad) error {
	text, err := codec.NewText[task.Bad]()
	if err == nil && f.file == nil {
		f.file, err = f.Create(record.BadFolder + "/" + PartName(f.Part))
	}
	if err == nil {
		_, err = f.file.Write(append(text.Append(nil, &b), '\n'))
	}
	return record.Blameless(err)
}

// Close finishes the file, if there is one.
func (f *BadFile) Close() error {
	if f.file == nil {
		return nil
	}
	return f.file.Close()
}
