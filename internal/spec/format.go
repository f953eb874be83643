package mapreduce

import "io"

// Input is a format that turns files into records.
type Input[T any] interface {
	Splitting() Splitting
	Open(s Split) (Reader[T], error)
}

// Splitting is what an [Input] needs to see of a file.
type Splitting int

// The kinds of [Splitting].
const (
	ByFile Splitting = iota
	ByOffset
	ByLine
)

// Split is the part of one file that a map task reads.
type Split interface {
	Name() string
	Bounds() (start, end int64)
	Open(offset int64) (io.Reader, error)
}

// Reader yields the records of one [Split].
type Reader[T any] interface {
	Read(rec *T) error
	Last() (place, text string)
}

// Buffered is a [Reader] that decodes many records at once, which a task can
// then take without a call and a copy for each.
type Buffered[T any] interface {
	// Buffered returns the good records that the next calls of Read would give, as far
	// as they are decoded. They are valid until the next call of any other method.
	Buffered() []T
	// Discard stands for n calls of Read.
	Discard(n int)
}

// Output is a format that turns records into a file.
type Output[T any] interface {
	Create(w io.Writer) (Writer[T], error)
}

// Writer writes the records of one file.
type Writer[T any] interface {
	Write(rec *T) error
	Close() error
}

// CheckFormat asks an [Input] or [Output] whether it can handle its type.
func CheckFormat(format any) error {
	if c, ok := format.(interface{ Check() error }); ok {
		return c.Check()
	}
	return nil
}
