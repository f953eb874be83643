//go:build !purego

package words

import "golang.org/x/sys/cpu"

var useAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasBMI2 //nolint:unused // the assembly reads it

// letters is portableLetters for an s that is not empty. It may read bytes next
// to s, but only on pages that s is on.
//
//go:noescape
func letters(s string) (mask uint64)
