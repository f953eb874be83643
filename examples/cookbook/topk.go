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

func rank(e Entry) (Entry, mapreduce.None, bool) { return e, mapreduce.None{}, true }

var topTen = mapreduce.Top("top", 10, mapreduce.FilterMap(rank)).Input(format.CSV[Entry]())
