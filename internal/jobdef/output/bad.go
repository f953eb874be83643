package output

import (
	"cmp"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/codec"
	"github.com/sluice/sluice/internal/spec/record"
	"github.com/sluice/sluice/internal/task"
)

// BadFile writes one task's bad records under _bad, a line each. It makes no file
// until there is a record.
type BadFile struct {
	Create func(name string) (io.WriteCloser, error)
	Part   int
	file   io.WriteCloser
}

// shortBad is a line of _bad for a record that needs no more to be read again.
type shortBad struct{ File, Place, Cause, Text string }

// Keep writes b.
func (f *BadFile) Keep(b task.Bad) (err error) {
	if f.file == nil {
		f.file, err = f.Create(record.BadFolder + "/" + PartName(f.Part))
	}
	if err != nil {
		return record.Blameless(err)
	}
	var line []byte
	if b.Head+b.Tail == "" && b.Name == MendName(b.File, "") {
		text, _ := codec.NewText[shortBad]() // strings never fail
		line = text.Append(nil, &shortBad{b.File, b.Place, b.Cause, b.Text})
	} else {
		text, _ := codec.NewText[task.Bad]()
		line = text.Append(nil, &b)
	}
	_, err = f.file.Write(append(line, '\n'))
	return record.Blameless(err)
}

// Close finishes the file, if there is one.
func (f *BadFile) Close() error {
	if f.file == nil {
		return nil
	}
	return f.file.Close()
}

// ParseBad reads a line of _bad.
func ParseBad(line string) (b task.Bad, err error) {
	if strings.Count(line, "\t") > 3 {
		text, _ := codec.NewText[task.Bad]()
		err = text.Parse(line, &b)
		return b, err
	}
	var s shortBad
	text, _ := codec.NewText[shortBad]()
	err = text.Parse(line, &s)
	return task.Bad{File: s.File, Place: s.Place, Cause: s.Cause, Text: s.Text, Name: MendName(s.File, "")}, err
}

// MendName puts name, the end of a file's path, below the name=value folders that come
// before it, since fields are filled from those.
func MendName(file, name string) string {
	name = cmp.Or(name, path.Base(file))
	folders := strings.Split(strings.TrimSuffix(file, name), "/")
	return path.Join(append(slices.DeleteFunc(folders, func(f string) bool { return !strings.Contains(f, "=") }), name)...)
}
