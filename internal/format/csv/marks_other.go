//go:build !amd64 || purego

package csv

func mark(bits, text *byte, size int, sep byte) { markPortably(bits, text, size, sep) }
