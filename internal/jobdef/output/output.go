// Package output turns the emits of a job's last phase into files.
package output

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/sluice/sluice/internal/codec"
	"github.com/sluice/sluice/internal/jobdef/wire"
	"github.com/sluice/sluice/internal/shuffle/bins"
	spec "github.com/sluice/sluice/internal/spec"
	"github.com/sluice/sluice/internal/spec/record"
	"github.com/sluice/sluice/internal/task"
	"github.com/sluice/sluice/internal/task/guard"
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

	// Extension ends the names of the format's files, if it has one.
	Extension() string
	// CompressesItself reports whether the format compresses inside its files.
	CompressesItself() bool

	// WriterMemory is how many bytes a task needs to write.
	WriterMemory() int64

	// Check finds what would go wrong in [Open].
	Check(exact bool) error
	open(exact bool, d Dest) (Sink, error)
}

// Dest is where one task's output goes.
type Dest struct {
	// Create makes a file, given its name below the output folder.
	Create func(name string) (io.WriteCloser, error)
	// Reopen, if not nil, appends to a file that Create made.
	Reopen func(name string) (io.WriteCloser, error)
	Part   int
	// Compress names the compression that was asked for, and Ext is the extension for
	// which Create applies it.
	Compress, Ext string
	// Memory bounds what is held back for folders; the rest waits in TempDir.
	Memory  int64
	TempDir string
}

// To is a Dest that writes its one file to w.
func To(w io.Writer) Dest {
	return Dest{Create: func(string) (io.WriteCloser, error) { return nopCloser{w}, nil }}
}

// OuterExt gives ext, the extension of a compression, unless e compresses itself.
func OuterExt(e End, ext string) string {
	if e.CompressesItself() {
		return ""
	}
	return ext
}

type nopCloser struct{ io.Writer }

func (nopCloser) Close() error { return nil }

// PartName names the nth file of an output.
func PartName(n int) string { return fmt.Sprintf("part-%05d", n) }

// ExactExt marks files that hold one job's output for the next, in the wire
// form, which loses nothing.
const ExactExt = ".wire"

// Sink is an open output of one task.
type Sink interface {
	task.Sink
	count() int64
}

// Open starts to write to d. Without a format, exact chooses files that read back
// exactly over the default text.
func Open(e End, exact bool, d Dest) (sink Sink, err error) {
	err = guard.Protect(func() (err error) {
		sink, err = e.open(exact, d)
		return err
	})
	return sink, err
}

// Finish closes a sink whose tasks ended with err, and counts its records.
func Finish(sink Sink, err error) (records int64, _ error) {
	if err == nil {
		return sink.count(), guard.Protect(sink.Close)
	}
	if a, ok := sink.(interface{ abandon() }); ok {
		a.abandon()
	}
	_ = guard.Protect(sink.Close) // only to release files: the task's error is the cause
	return 0, err
}

// Ending is the typed end of a job.
type Ending[K, V any] struct {
	Format spec.Output[spec.Pair[K, V]] // nil for the default text
	Folder func(K, V) string
}

// HasFormat implements [End].
func (e *Ending[K, V]) HasFormat() bool { return e.Format != nil }

// HasFolders implements [End].
func (e *Ending[K, V]) HasFolders() bool { return e.Folder != nil }

// Declaration implements [End].
func (e *Ending[K, V]) Declaration() any {
	if k, ok := e.Format.(interface{ declared() any }); ok {
		return k.declared()
	}
	return e.Format
}

// Extension implements [End].
func (e *Ending[K, V]) Extension() string {
	if f, ok := e.Declaration().(interface{ Extension() string }); ok {
		return f.Extension()
	}
	return ""
}

type compressing[T any] interface {
	WithCompression(codec string) spec.Output[T]
}

// CompressesItself implements [End].
func (e *Ending[K, V]) CompressesItself() bool {
	_, ok := e.Format.(compressing[spec.Pair[K, V]])
	return ok
}

// WriterMemory implements [End].
func (e *Ending[K, V]) WriterMemory() (bytes int64) {
	if f, ok := e.Declaration().(interface{ WriterMemory() int64 }); ok {
		bytes = f.WriterMemory()
	}
	if e.Folder != nil {
		bytes += bins.Overhead
	}
	return bytes
}

// HasTab implements [End].
func (e *Ending[K, V]) HasTab() (has bool) {
	text, err := codec.NewText[spec.Pair[K, V]]()
	return err == nil && guard.Protect(func() error {
		has = bytes.ContainsRune(text.Append(nil, new(spec.Pair[K, V])), '\t')
		return nil
	}) == nil && has
}

// line appends a record as a line, without its ending.
type line[K, V any] = func([]byte, *spec.Pair[K, V]) []byte

// line gives the encoder of a job that has no format.
func (e *Ending[K, V]) line(exact bool) (line[K, V], error) {
	if exact {
		// ASCII, so that no record can start with what reads as a byte order mark.
		c, err := codec.New[spec.Pair[K, V]](codec.Value)
		return func(dst []byte, p *spec.Pair[K, V]) []byte { return c.AppendWire(dst, p, true) }, err
	}
	text, err := codec.NewText[spec.Pair[K, V]]()
	if err != nil {
		return nil, err
	}
	return text.Append, nil
}

// Check implements [End].
func (e *Ending[K, V]) Check(exact bool) (err error) {
	if e.Format == nil {
		_, err = e.line(exact)
	} else if err = e.checkFormat(); err == nil && e.Folder != nil {
		_, err = codec.New[spec.Pair[K, V]](codec.Value)
	}
	return guard.Prefix("the output", err)
}

var validExtension = regexp.MustCompile(`^(\.[\w-]+)*$`)

// checkFormat also starts a file, because a format that can read a type may be
// unable to write it.
func (e *Ending[K, V]) checkFormat() error {
	if err := spec.CheckFormat(e.Declaration()); err != nil {
		return err
	}
	if ext := e.Extension(); !validExtension.MatchString(ext) || strings.Contains(ext+".", ExactExt+".") {
		return fmt.Errorf(`the format's Extension is %q: want a dot and letters or digits, such as ".csv", and not %q`, ext, ExactExt)
	}
	w, err := e.Format.Create(io.Discard)
	if err != nil {
		return err
	}
	return w.Close()
}

func (e *Ending[K, V]) open(exact bool, d Dest) (Sink, error) {
	name := PartName(d.Part) + e.Extension()
	var encode line[K, V]
	if e.Format == nil {
		encode, _ = e.line(exact)
		if exact {
			name += ExactExt
		}
	}
	if f, ok := e.Format.(compressing[spec.Pair[K, V]]); ok && d.Compress != "" {
		e = &Ending[K, V]{f.WithCompression(d.Compress), e.Folder}
	} else {
		name += d.Ext
	}
	if e.Folder != nil {
		return newFolders(e, d, name, encode), nil
	}
	file, err := d.Create(name)
	if err != nil {
		return nil, err
	}
	if e.Format == nil {
		return &textSink[K, V]{Buffer: wire.Buffer{W: file}, file: file, encode: encode}, nil
	}
	return newFormatSink(e.Format, file)
}

type textSink[K, V any] struct {
	wire.Buffer
	file    io.Closer
	encode  line[K, V]
	pair    spec.Pair[K, V]
	records int64
	_       [64]byte
}

//go:noinline
func (s *textSink[K, V]) Emit() func(K, V) {
	return func(key K, value V) {
		s.pair.Key = key
		s.pair.Value = value
		s.records++
		s.EndLine(s.encode(s.Bytes, &s.pair))
	}
}

func (s *textSink[K, V]) count() int64 { return s.records }
func (s *textSink[K, V]) Close() error { return cmp.Or(s.Flush(), s.file.Close()) }

type formatSink[K, V any] struct {
	file    *watchedFile
	writer  spec.Writer[spec.Pair[K, V]]
	pair    spec.Pair[K, V]
	records int64
	err     error
	_       [64]byte
}

func newFormatSink[K, V any](format spec.Output[spec.Pair[K, V]], file io.WriteCloser) (*formatSink[K, V], error) {
	watched := &watchedFile{WriteCloser: file}
	writer, err := format.Create(watched)
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &formatSink[K, V]{file: watched, writer: writer}, nil
}

// watchedFile keeps a file's first error, which a format may reword or drop.
type watchedFile struct {
	io.WriteCloser
	err error
}

func (f *watchedFile) Write(p []byte) (int, error) {
	n, err := f.WriteCloser.Write(p)
	f.err = cmp.Or(f.err, record.Blameless(err))
	return n, err
}

func (s *formatSink[K, V]) Emit() func(K, V) {
	return func(key K, value V) {
		s.pair.Key = key
		s.pair.Value = value
		s.records++
		if err := s.writer.Write(&s.pair); err != nil {
			s.err = guard.Prefix("writing the output", cmp.Or(s.file.err, err))
			panic(guard.Abort(s.err))
		}
	}
}

func (s *formatSink[K, V]) count() int64 { return s.records }

func (s *formatSink[K, V]) Close() error {
	err := s.writer.Close()
	return cmp.Or(s.err, s.file.err, err, s.file.Close())
}
