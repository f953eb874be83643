package main

import (
	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/format"
)

// Entry sorts by score, the highest first.
type Entry struct {
	Score float64 `sort:"desc"`
	Name  string
}

func rank(e Entry, emit mapreduce.Emit[Entry, mapreduce.None]) error {
	emit(e, mapreduce.None{})
	return nil
}

var topTen = mapreduce.Top("top", 10, mapreduce.MapFunc(rank)).Input(format.CSV[Entry]())
