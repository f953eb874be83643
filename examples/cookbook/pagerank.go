package main

import (
	"iter"
	"math"

	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/flow"
)

// Vote is a share of rank, or with Page set the page as it was.
type Vote struct {
	Share float64
	Page  *Page
}

func spread(p mapreduce.Pair[string, Page], emit mapreduce.Emit[string, Vote]) error {
	emit(p.Key, Vote{Page: &p.Value})
	for _, link := range p.Value.Links {
		emit(link, Vote{Share: p.Value.Rank / float64(len(p.Value.Links))})
	}
	return nil
}

type Gather struct {
	Tolerance float64            `inject:""`
	Moved     *mapreduce.Counter `inject:""`
}

func (g *Gather) Reduce(name string, votes iter.Seq[Vote], emit mapreduce.Emit[string, Page]) error {
	var page Page
	rank := 0.15
	for v := range votes {
		if rank += 0.85 * v.Share; v.Page != nil {
			page = *v.Page
		}
	}
	if math.Abs(rank-page.Rank) > g.Tolerance {
		g.Moved.Add(1)
	}
	emit(name, Page{rank, page.Links})
	return nil
}

var ranks = mapreduce.New("ranks", mapreduce.MapFunc(spread), &Gather{}).Param("tolerance", 1e-6, "stop once no rank moves by more")

func pageRank() *flow.Step[mapreduce.Pair[string, Page]] {
	f := flow.New("pagerank")
	return flow.Repeat(f, ranks, flow.Job(f, links), 200, func(c flow.Counters) bool { return c.Get("Moved") == 0 })
}
