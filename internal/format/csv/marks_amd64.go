//go:build !purego

package csv

import "golang.org/x/sys/cpu"

func mark(all, odd, text *byte, size int, sep, special byte) (ascii bool) {
	if cpu.X86.HasAVX2 {
		return markAVX2(all, odd, text, size, sep, special)
	}
	return markPortably(all, odd, text, size, sep, special)
}

//go:noescape
func markAVX2(all, odd, text *byte, size int, sep, special byte) (ascii bool)
