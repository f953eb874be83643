package task

import (
	"fmt"
	"io"
	"reflect"
)

// Slice is a MapTask.In whose records are already typed, so no format reads it.
type Slice[T any] struct {
	File    string
	Records []T
	First   int // how many records come before these, for messages
	next    int
}

// Name is the file that the records are said to be from.
func (s *Slice[T]) Name() string { return s.File }

// Bounds is empty: there are no bytes.
func (s *Slice[T]) Bounds() (start, end int64) { return 0, 0 }

// Open fails: it is only reached if the mapper takes another type.
func (s *Slice[T]) Open(int64) (io.Reader, error) {
	return nil, fmt.Errorf("the mapper does not take records of type %s", reflect.TypeFor[T]())
}

// Read yields the next record.
func (s *Slice[T]) Read(rec *T) error {
	if s.next == len(s.Records) {
		return io.EOF
	}
	*rec = s.Records[s.next]
	s.next++
	return nil
}

// Last describes the record that was read last.
func (s *Slice[T]) Last() (place, text string) {
	return fmt.Sprintf("record %d", s.First+s.next), fmt.Sprintf("%+v", s.Records[s.next-1])
}
