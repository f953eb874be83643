//go:build !amd64 || purego

package csv

var (
	mark = markPortably
	list = listPortably
)
