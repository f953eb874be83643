package storage

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"os"
	"slices"
	"sync/atomic"

	"github.com/sluice/sluice/internal/shuffle/mem"
	spec "github.com/sluice/sluice/internal/spec"
	"github.com/sluice/sluice/internal/spec/record"
	"github.com/sluice/sluice/mapreduce"
)

// aheadFrom is the stored size from which a goroutine to decompress pays off.
const aheadFrom = 256 << 10

// Source is a [Split] as a mapreduce.Split. Its readers fail once its context
// is done. Only BytesRead may be called by several goroutines.
type Source struct {
	// Lines may be set, to share the work of numbering lines.
	Lines LineCounts

	split     Split
	store     mapreduce.Storage
	parent    context.Context // outlasts the Source
	ctx       context.Context
	cancel    context.CancelFunc
	given     io.Reader // read in place of a file, if set
	opened    bool
	head      []*fetched // see [series]
	closers   []func() error
	reached   atomic.Int64 // the furthest stored offset that was read
	unchecked atomic.Bool  // whether bytes were read since the file was last found unchanged
}

// Source prepares to read s from store, or from os.Stdin if its Path is [Stdin].
func (s Split) Source(ctx context.Context, store mapreduce.Storage) *Source {
	if s.Path == Stdin {
		return Stream(ctx, s.Name, os.Stdin)
	}
	src := &Source{split: s, store: store, parent: ctx}
	src.ctx, src.cancel = context.WithCancel(ctx)
	return src
}

// Stream makes one split of r, which is decompressed as name says and is never
// closed. A read of r that blocks is abandoned once ctx is done.
func Stream(ctx context.Context, name string, r io.Reader) *Source {
	src := &Source{split: Split{File: File{Path: name, Name: name, Size: -1}, End: math.MaxInt64}, given: r}
	src.ctx, src.cancel = context.WithCancel(ctx)
	return src
}

// Name is the file's path below the input folder.
func (s *Source) Name() string { return s.split.Name }

// Path is the file's full path, as the user knows it.
func (s *Source) Path() string { return s.split.Shown() }

// Bounds gives the split's offsets.
func (s *Source) Bounds() (start, end int64) { return s.split.Start, s.split.End }

// Hold waits until the task's reader may hold so many bytes.
func (s *Source) Hold(bytes int64) error {
	return record.Blameless(mem.Reserve(s.ctx, mem.InputFormat, bytes))
}

// BytesRead is how far into the split's stored bytes reading has come. What a
// format reads twice, or outside the split, is not counted.
func (s *Source) BytesRead() int64 { return max(0, min(s.reached.Load(), s.split.End)-s.split.Start) }

// Open reads the file, decompressed, from offset to its end. The error matches
// errors.ErrUnsupported for a file that only Hadoop can read.
func (s *Source) Open(offset int64) (io.Reader, error) {
	r, err := s.openDecompressed(offset)
	if err != nil {
		return nil, record.Blameless(err)
	}
	in := formatInput{ctx: s.ctx, r: r}
	if _, plain := r.(*stored); plain {
		in.left = s.split.Size - offset
	}
	return in, nil
}

// formatInput is what a format reads. The size of a read shows how large the
// format's buffer, and so its records, have become.
type formatInput struct {
	ctx  context.Context
	r    io.Reader
	left int64
}

// SizeHint is how many bytes there were to read at first, if it is positive.
func (in formatInput) SizeHint() int64 { return in.left }

func (in formatInput) Read(p []byte) (n int, err error) {
	// A buffer that has just doubled is half full, and the old ones are still there.
	if err = mem.Reserve(in.ctx, mem.Reading, 4*int64(len(p))); err == nil {
		n, err = in.r.Read(p)
	}
	if isEOF(err) {
		return n, io.EOF
	}
	return n, record.Blameless(err)
}

func (s *Source) openDecompressed(offset int64) (io.Reader, error) {
	if err := s.ctx.Err(); err != nil {
		return nil, err
	}
	stream := s.split.Size < 0
	if stream && (s.opened || offset != 0) {
		return nil, spec.ErrStream
	}
	s.opened = true
	c, compressed := codecOf(s.split.Path)
	if !compressed {
		return s.openStored(offset)
	}
	if err := CheckCompression(s.split.Path); err != nil {
		return nil, err
	}
	file, err := s.openStored(0)
	if err != nil {
		return nil, err
	}
	d := newDecompressor(c, file)
	s.closers = append(s.closers, d.close)
	var r io.Reader = d
	if s.split.readsAhead() {
		a := readAhead(s.ctx, func(a *ahead) error { return a.fill(d) })
		s.closers = append(s.closers, a.wait)
		r = a
	}
	if _, err := io.CopyN(io.Discard, r, offset); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	return r, nil
}

func (s *Source) openStored(offset int64) (*stored, error) {
	if s.split.Size < 0 {
		return &stored{src: s, r: readAhead(s.ctx, s.pump)}, nil
	}
	file, err := s.openFile(offset)
	if err == nil {
		s.closers = append(s.closers, file.Close)
	}
	return file, err
}

func (s *Source) openFile(offset int64) (*stored, error) {
	if remote, ok := s.remote(); ok {
		r, err := s.fetchFrom(remote, offset)
		return &stored{src: s, r: r, closer: r, offset: offset, versioned: true}, err
	}
	file, err := s.store.Open(s.ctx, s.split.Path, offset)
	if err != nil {
		_, changed := s.split.check(s.ctx, s.store)
		return nil, cmp.Or(changed, notEOF(err))
	}
	return &stored{src: s, r: file, closer: file, offset: offset}, nil
}

// Copy writes the file's stored bytes to a new file, and returns their number.
func (s *Source) Copy(to mapreduce.Storage, name string) (size int64, _ error) {
	file, err := s.openStored(0)
	if err == nil {
		size, err = WriteFile(s.ctx, to, name, file)
	}
	return size, cmp.Or(err, s.Close())
}

// pump opens and reads a stream. Either may block for ever, so nothing waits for it.
func (s *Source) pump(a *ahead) error {
	if s.given != nil {
		return a.fill(s.given)
	}
	file, err := s.store.Open(s.ctx, s.split.Path, 0)
	if err != nil {
		return notEOF(err)
	}
	// Closing is what ends a read that is blocked on a named pipe.
	context.AfterFunc(s.ctx, func() { _ = file.Close() })
	return a.fill(file)
}

// Close closes all that was opened. It fails if the file has changed since it was
// listed, in which case what was read must not be used.
func (s *Source) Close() (err error) {
	if s.unchecked.Load() && s.ctx.Err() == nil {
		_, err = s.split.check(s.ctx, s.store)
	}
	s.cancel()
	for _, closer := range slices.Backward(s.closers) {
		err = errors.Join(err, closer())
	}
	s.closers = nil
	return err
}

// stored reads a file's bytes as they lay when it was listed. It returns io.EOF
// only at a true end.
type stored struct {
	src       *Source
	r         io.Reader
	closer    io.Closer
	offset    int64
	random    bool // whether it serves reads at any offset
	versioned bool // whether each request names the listed version
	checked   bool // whether the file that was opened is known to be the listed one
	bounded   bool // whether reading is known to stop at end
	end       int64
	failed    error
}

func (f *stored) Close() error { return f.closer.Close() }

func (f *stored) Read(p []byte) (int, error) {
	if f.failed == nil {
		f.failed = f.src.ctx.Err()
	}
	if f.failed != nil {
		return 0, f.failed
	}
	n, err := f.r.Read(p)
	if f.failed = f.verify(n, err); f.failed != nil {
		return 0, f.failed
	}
	if f.bounded && f.offset+int64(n) >= f.end {
		n, err = int(max(f.end-f.offset, 0)), io.EOF
	}
	f.offset += int64(n)
	if reached := &f.src.reached; f.random { // a footer, read first, is no sign of progress
		reached.Store(max(reached.Load(), f.src.split.Start) + int64(n))
	} else if n > 0 && f.offset > reached.Load() {
		reached.Store(f.offset)
	}
	switch file := &f.src.split.File; {
	case !isEOF(err):
		f.failed = notEOF(err)
	case f.offset >= file.Size:
		return n, io.EOF
	default:
		f.failed = file.changed("shrank")
	}
	return n, f.failed
}

// verify looks at the file after the first read, and after one that reaches the
// listed size or fails. [Source.Close] answers for the reads between.
func (f *stored) verify(n int, readErr error) error {
	if f.versioned {
		return nil
	}
	s := f.src
	atEnd := f.offset+int64(n) >= s.split.Size
	if n > 0 {
		s.unchecked.Store(true)
	}
	if f.bounded || f.checked && (atEnd && n == 0 || !atEnd && readErr == nil) {
		return nil
	}
	s.unchecked.Store(false)
	if f.checked = true; s.split.isOpen(f.r) {
		// This spares a local file the read that would only find its end.
		f.bounded, f.end = n > 0 && f.offset+int64(n) == s.split.Size && !s.split.Remote, s.split.Size
		return nil
	}
	grown, err := s.split.check(s.ctx, s.store)
	if err != nil || !grown || !atEnd || f.random {
		return err
	}
	rest, err := s.split.restOfLine(s.ctx, s.store)
	if rest > 0 && s.split.Whole { // another task may have read it before it grew
		return s.split.changed(unfinished)
	}
	f.bounded, f.end = true, s.split.Size+rest
	return err
}

// isEOF is true of the end of a reader, and not of a failure that wraps io.EOF.
func isEOF(err error) bool {
	return err == io.EOF
}

// notEOF keeps a failure, such as a dropped connection, from passing for the end.
func notEOF(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New(err.Error())
	}
	return err
}
