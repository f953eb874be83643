package main

import (
	"iter"
	"slices"

	"github.com/sluice/sluice/mapreduce"
)

// Page is a node of the link graph. Ranks are scaled so that their mean is 1.
type Page struct {
	Rank  float64
	Links []string
}

// edges reads lines of the form "page link link...".
func edges(line string, emit mapreduce.Emit[string, []string]) error {
	pages := slices.Collect(mapreduce.Words(line))
	for i, page := range pages {
		if i == 0 {
			emit(page, pages[1:])
		} else {
			emit(page, nil) // a page may be known only from links to it
		}
	}
	return nil
}

// graph gives every page the same rank. One with no links keeps its rank, as if
// it linked to itself.
func graph(name string, lists iter.Seq[[]string], emit mapreduce.Emit[string, Page]) error {
	links := slices.Concat(slices.Collect(lists)...)
	if slices.Sort(links); len(links) == 0 {
		links = []string{name}
	}
	emit(name, Page{Rank: 1, Links: slices.Compact(links)})
	return nil
}

var links = mapreduce.New("links", mapreduce.MapFunc(edges), mapreduce.ReduceFunc(graph))
