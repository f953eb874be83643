package format

// Grain says that a row may start at any byte, and takes at least one.
func (delimited[T]) Grain() int64 { return 1 }
