package format

import (
	"io"
	"strings"

	"github.com/sluice/sluice/internal/spec/record"
	"github.com/sluice/sluice/internal/text/lines"
	"github.com/sluice/sluice/mapreduce"
)

// File is a record of [WholeFile].
type File struct {
	Name string // the path below the input folder
	Text string // every byte of the file, decompressed
}

// WholeFile reads each file as one record. A file past the limit for a record,
// 64 MiB, is an error.
func WholeFile() mapreduce.Input[File] { return wholeFile{} }

type wholeFile struct{ checked }

func (wholeFile) Splitting() mapreduce.Splitting { return mapreduce.ByFile }

func (wholeFile) Open(s mapreduce.Split) (mapreduce.Reader[File], error) {
	start, _ := s.Bounds()
	return &fileReader{split: s, done: start > 0}, nil
}

type fileReader struct {
	split mapreduce.Split
	text  string
	done  bool
}

func (r *fileReader) Read(rec *File) error {
	if r.done {
		return io.EOF
	}
	r.done = true
	file, err := r.split.Open(0)
	if err != nil {
		return err
	}
	for blocks := lines.NewBlocks(file); err == nil; {
		r.text, err = blocks.Extend(r.text)
	}
	if !lines.AtEnd(err) {
		return err
	}
	if len(r.text) < 1<<20 {
		r.text = strings.Clone(r.text) // a small file that is kept must not pin a whole block
	}
	*rec = File{r.split.Name(), r.text}
	return nil
}

func (r *fileReader) Last() (place, text string) { return record.WholeFile, r.text }
