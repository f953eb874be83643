package mapreduce

import (
	"io"

	spec "github.com/sluice/sluice/internal/spec"
	"github.com/sluice/sluice/internal/spec/record"
)

// Input is a format that turns files into records of type T. Package format
// has the usual ones. An Input is used by many tasks at once.
//
// An Input or [Output] that also has the method Check() error is asked, before
// any file is opened, whether it can handle T.
//
// The engine of package local runs fewer tasks at once if their memory is short. It sees
// how much a reader asks for in one Read of its file. An Input whose readers hold
// much more, such as a decoded row group, says so with the method
// ReaderMemory(s Split) int64, which is called before each Open. An Output does
// with WriterMemory() int64. Both give bytes.
//
//	interface {
//		// Splitting says how a file may be divided between tasks.
//		Splitting() Splitting
//		// Open starts on the records that belong to s. However a file is cut,
//		// each of its records must belong to exactly one split.
//		Open(s Split) (Reader[T], error)
//	}
type Input[T any] = spec.Input[T]

// Splitting is what an [Input] needs to see of a file: [ByFile], [ByOffset] or [ByLine].
type Splitting = spec.Splitting

const (
	// ByFile formats read each file from its start, in one task.
	ByFile = spec.ByFile
	// ByOffset formats find their records from any offset, and may look
	// elsewhere in the file to do so, at a header for example.
	ByOffset = spec.ByOffset
	// ByLine formats are ByOffset formats in which every line stands alone, so
	// they also work on the lines that Hadoop feeds to a mapper.
	ByLine = spec.ByLine
)

// Split is the part of one file that a map task reads.
//
//	interface {
//		// Name is the file's path below the input folder.
//		Name() string
//		// Bounds gives the split's offsets. The first split of a file starts at 0,
//		// each other one where the last ended, and the last ends at math.MaxInt64.
//		Bounds() (start, end int64)
//		// Open reads the file, decompressed, from offset to its end. What it returns
//		// is closed with the task. A split that starts at 0 may be a stream, so open
//		// it only once, at 0.
//		Open(offset int64) (io.Reader, error)
//	}
type Split = spec.Split

// RandomAccess gives the whole file of s, for a format that needs its size or
// must read at any offset, as one with a footer does. The result may be used by
// several goroutines, and is closed with the task. A stream or a compressed file
// gives an error that says so.
//
// A Split of your own supports it by a method of the same name and results.
func RandomAccess(s Split) (*io.SectionReader, error) { return spec.RandomAccess(s) }

// PathOf gives the full path of the file of s, as in [Task]. For a Split of your
// own it is what the method Path() string gives, or else its name.
func PathOf(s Split) string { return spec.PathOf(s) }

// Reader yields the records of one [Split].
//
//	interface {
//		// Read overwrites *rec with the next record, or returns io.EOF. The record
//		// must be safe to keep. After an error marked with [Bad], Read moves on to
//		// the next record; any other error ends the task.
//		Read(rec *T) error
//		// Last describes the record that Read last returned or failed on: its place
//		// in the file, such as "line 7", and its text. It is only called for errors,
//		// so it may be slow.
//		Last() (place, text string)
//	}
type Reader[T any] = spec.Reader[T]

// Output is a format that turns records of type T into a file.
//
// With the method Extension() string it ends the names of its files, as ".csv" does
// in part-00000.csv. Under -compress a file is compressed as a whole, unless the
// format does that inside the file: it then has the method
// WithCompression(codec string) Output[T], which gets "gzip" or "zstd".
//
//	interface {
//		// Create starts one file. It is called by many tasks at once, and once on
//		// io.Discard when the job is checked.
//		Create(w io.Writer) (Writer[T], error)
//	}
type Output[T any] = spec.Output[T]

// Writer writes the records of one file.
//
//	interface {
//		// Write adds a record, and keeps no reference to it.
//		Write(rec *T) error
//		// Close writes what is buffered. It does not close the file.
//		Close() error
//	}
type Writer[T any] = spec.Writer[T]

// Bad marks err as the fault of one record rather than of the job. The first
// bad record fails the job like any error, unless -max-bad lets it through:
// then it is counted, and kept with its cause under _bad in the output.
// Bad(nil) is nil.
func Bad(err error) error { return record.Bad(err) }
