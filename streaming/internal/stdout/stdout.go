// Package stdout keeps the process's standard output for results. Whatever else
// is written to it, by Go code, C code or a child process, goes to stderr.
package stdout

import (
	"os"
	"sync"
)

// Take returns the real standard output, and points the usual one at stderr.
var Take = sync.OnceValues(take)

// A worker takes it at once, before main and most other packages can print.
func init() {
	if len(os.Args) > 1 && (os.Args[1] == "map" || os.Args[1] == "reduce") {
		_, _ = Take() // the worker asks again, and reports the error
	}
}
