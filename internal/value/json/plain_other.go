//go:build !amd64 || purego

package json

func plain(s string, i int) (end int, ascii bool) { return plainPortably(s, i) }
