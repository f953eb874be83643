// Package record holds what readers and the task loop agree on about one
// record: how large it may be, and how it is marked as bad.
package record

import "errors"

// MaxSize is the most bytes that a record may take in a file.
const MaxSize = 64 << 20

// ErrTooLarge ends a task that meets a record past [MaxSize].
var ErrTooLarge = errors.New("the record is longer than the limit of 64 MiB")

// BadFolder is where an output keeps the records that were set aside.
const BadFolder = "_bad"

// MendedFile lies among the files that were made of bad records, and lists the folders that those came from.
const MendedFile = "_MENDED"

// WholeFile is the place of a record that is all of its file.
const WholeFile = "the whole file"

type badError struct{ error }

func (e badError) Unwrap() error { return e.error }

// Bad marks err as the fault of one record.
func Bad(err error) error {
	if err == nil {
		return nil
	}
	return badError{err}
}

// IsBad reports whether err, or an error that it wraps, came from [Bad].
func IsBad(err error) bool {
	return errors.As(err, new(badError))
}

type blamelessError struct{ error }

func (e blamelessError) Unwrap() error { return e.error }

// Blameless marks err, such as a full disk, as no fault of the record or key in
// hand, so that messages do not name that. Blameless(nil) is nil.
func Blameless(err error) error {
	if err == nil {
		return nil
	}
	return blamelessError{err}
}

// IsBlameless reports whether err, or an error that it wraps, came from [Blameless].
func IsBlameless(err error) bool { return errors.As(err, new(blamelessError)) }
