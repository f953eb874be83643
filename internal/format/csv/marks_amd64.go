//go:build !purego

package csv

import "golang.org/x/sys/cpu"

func mark(bits, text *byte, size int, sep, special byte) (ascii bool) {
	if cpu.X86.HasAVX2 {
		return markAVX2(bits, text, size, sep, special)
	}
	return markPortably(bits, text, size, sep, special)
}

//go:noescape
func markAVX2(bits, text *byte, size int, sep, special byte) (ascii bool)
