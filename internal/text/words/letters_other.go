//go:build !amd64 || purego

package words

func letters(s string) uint64 { return portableLetters(s) }
