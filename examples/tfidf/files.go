package main

import (
	"io"

	"github.com/sluice/sluice/mapreduce"
)

// CountFiles lists the files, and counts them.
type CountFiles struct {
	Files *mapreduce.Counter `inject:""`
}

func (c *CountFiles) Map(name string, emit mapreduce.Emit[string, mapreduce.None]) error {
	c.Files.Add(1)
	emit(name, mapreduce.None{})
	return nil
}

// FileNames is a format of this program's own. Each file is one record, its name,
// so an empty file counts too.
type FileNames struct{}

func (FileNames) Splitting() mapreduce.Splitting { return mapreduce.ByFile }

func (FileNames) Open(s mapreduce.Split) (mapreduce.Reader[string], error) {
	return &nameReader{name: s.Name()}, nil
}

type nameReader struct {
	name string
	done bool
}

func (r *nameReader) Read(name *string) error {
	if r.done {
		return io.EOF
	}
	*name, r.done = r.name, true
	return nil
}

func (r *nameReader) Last() (place, text string) { return "its name", r.name }
