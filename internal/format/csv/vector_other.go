//go:build !amd64 || purego

package csv

var (
	mark = markPortably
	list = listPortably
)

func manyIntegers(_ *cells, i, _ int) int { return i }

func manyFloats(_ *cells, i, _ int, _ byte, _ int) int { return i }
