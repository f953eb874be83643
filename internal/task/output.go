package task

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/sluice/sluice/internal/codec"
)

// End is an [Ending] of any types: how a job's records become files.
type End interface {
	// HasFormat reports whether the job declared an output format.
	HasFormat() bool
	// HasFolders reports whether the job uses OutputBy.
	HasFolders() bool
	// HasTab reports whether every line of the default output has a TAB.
	HasTab() bool
	// Declaration is the mapreduce.Output that the job declared, or nil.
	Declaration() any

	open(j *Job, d Dest) (countingSink, error)
	check(j *Job) error
}

// Dest is where one task's output goes.
type Dest struct {
	// Create makes a file, given its name below the output folder.
	Create func(name string) (io.WriteCloser, error)
	// Reopen, if not nil, appends to a file that Create made.
	Reopen func(name string) (io.WriteCloser, error)
	Part   int
	// Memory bounds what is held back for folders; the rest waits in TempDir.
	Memory  int64
	TempDir string
}

// To is a Dest that writes its one file to w.
func To(w io.Writer) Dest {
	return Dest{Create: func(string) (io.WriteCloser, error) { return nopCloser{w}, nil }}
}

type nopCloser struct{ io.Writer }

func (nopCloser) Close() error { return nil }

// PartName names the nth file of an output.
func PartName(n int) string { return fmt.Sprintf("part-%05d", n) }

// PlainText reports whether the job's output is one file of default text a task.
func (j *Job) PlainText() bool { return !j.End.HasFormat() && !j.End.HasFolders() && !j.ExactOutput }

type countingSink interface {
	Sink
	count() int64
}

// Output runs body, which runs tasks of the last phase, with a sink for them.
func (p *Process) Output(d Dest, body func(Sink) error) error {
	var sink countingSink
	err := Protect(func() (err error) {
		sink, err = p.Job.End.open(p.Job, d)
		return err
	})
	if err != nil {
		return err
	}
	if err = body(sink); err != nil {
		if a, ok := sink.(interface{ abandon() }); ok {
			a.abandon()
		}
		_ = Protect(sink.Close) // only to release files: the task's error is the cause
		return err
	}
	p.Count(OutputRecords, sink.count())
	return p.secrets.hideError(Protect(sink.Close))
}

// Writer has the methods of mapreduce.Writer.
type Writer[T any] interface {
	Write(*T) error
	Close() error
}

// Output turns records into a file.
type Output[T any] interface {
	Check() error
	Create(io.Writer) (Writer[T], error)
}

// Ending is the typed end of a job.
type Ending[K, V any] struct {
	Format   Output[Pair[K, V]] // nil for the default text
	Declared any                // the mapreduce.Output behind Format
	Folder   func(K, V) string
}

// HasFormat implements [End].
func (e *Ending[K, V]) HasFormat() bool { return e.Format != nil }

// HasFolders implements [End].
func (e *Ending[K, V]) HasFolders() bool { return e.Folder != nil }

// Declaration implements [End].
func (e *Ending[K, V]) Declaration() any { return e.Declared }

// HasTab implements [End].
func (e *Ending[K, V]) HasTab() (has bool) {
	text, err := codec.NewText[Pair[K, V]]()
	return err == nil && Protect(func() error {
		has = bytes.ContainsRune(text.Append(nil, new(Pair[K, V])), '\t')
		return nil
	}) == nil && has
}

// line appends a record as a line, without its ending.
type line[K, V any] = func([]byte, *Pair[K, V]) []byte

// line gives the encoder of a job that has no format.
func (e *Ending[K, V]) line(j *Job) (line[K, V], error) {
	if j.ExactOutput {
		// ASCII, so that no record can start with what reads as a byte order mark.
		c, err := codec.New[Pair[K, V]](codec.Value)
		return func(dst []byte, p *Pair[K, V]) []byte { return c.AppendWire(dst, p, true) }, err
	}
	text, err := codec.NewText[Pair[K, V]]()
	if err != nil {
		return nil, err
	}
	return text.Append, nil
}

func (e *Ending[K, V]) check(j *Job) (err error) {
	if e.Format == nil {
		_, err = e.line(j)
	} else if err = e.Format.Check(); err == nil && e.Folder != nil {
		_, err = codec.New[Pair[K, V]](codec.Value)
	}
	return prefix("the output", err)
}

func (e *Ending[K, V]) open(j *Job, d Dest) (countingSink, error) {
	name := PartName(d.Part)
	var encode line[K, V]
	if e.Format == nil {
		encode, _ = e.line(j)
		if j.ExactOutput {
			name += ExactExt
		}
	}
	if e.Folder != nil {
		return newFolders(e, d, name, encode), nil
	}
	file, err := d.Create(name)
	if err != nil {
		return nil, err
	}
	if e.Format == nil {
		return &textSink[K, V]{buffer: buffer{w: file}, file: file, encode: encode}, nil
	}
	return newFormatSink(e.Format, file)
}

type textSink[K, V any] struct {
	buffer
	file    io.Closer
	encode  line[K, V]
	pair    Pair[K, V]
	records int64
	_       [64]byte
}

//go:noinline
func (s *textSink[K, V]) Emit() func(K, V) {
	return func(key K, value V) {
		s.pair = Pair[K, V]{key, value}
		s.records++
		s.endLine(s.encode(s.buf, &s.pair))
	}
}

func (s *textSink[K, V]) count() int64 { return s.records }
func (s *textSink[K, V]) Close() error { return cmp.Or(s.flush(), s.file.Close()) }

type formatSink[K, V any] struct {
	file    io.Closer
	writer  Writer[Pair[K, V]]
	pair    Pair[K, V]
	records int64
	err     error
	_       [64]byte
}

func newFormatSink[K, V any](format Output[Pair[K, V]], file io.WriteCloser) (*formatSink[K, V], error) {
	writer, err := format.Create(file)
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &formatSink[K, V]{file: file, writer: writer}, nil
}

func (s *formatSink[K, V]) Emit() func(K, V) {
	return func(key K, value V) {
		s.pair = Pair[K, V]{key, value}
		s.records++
		if err := s.writer.Write(&s.pair); err != nil {
			s.err = prefix("writing the output", err)
			panic(abort{s.err})
		}
	}
}

func (s *formatSink[K, V]) count() int64 { return s.records }
func (s *formatSink[K, V]) Close() error { return cmp.Or(s.err, s.writer.Close(), s.file.Close()) }
