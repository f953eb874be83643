//go:build !purego

package json

// plain is [plainPortably], 32 bytes at a time.
//
//go:noescape
func plain(s string, i int) (end int, ascii bool)
