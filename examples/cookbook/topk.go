package main

import (
	"cmp"
	"iter"
	"slices"

	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/format"
)

type Entry struct {
	Score float64 `sort:"desc"`
	Name  string
}

// Contenders passes on only the entries that lead in its own split.
type Contenders struct {
	K    int `inject:""`
	best []Entry
}

func (c *Contenders) Map(e Entry, _ mapreduce.Emit[mapreduce.None, Entry]) error {
	if c.best = append(c.best, e); len(c.best) > 2*c.K {
		slices.SortFunc(c.best, func(a, b Entry) int { return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(a.Name, b.Name)) })
		c.best = c.best[:c.K]
	}
	return nil
}

func (c *Contenders) Flush(emit mapreduce.Emit[mapreduce.None, Entry]) error {
	for _, e := range c.best {
		emit(mapreduce.None{}, e)
	}
	return nil
}

type Podium struct {
	K int `inject:""`
}

func (p *Podium) Reduce(_ mapreduce.None, entries iter.Seq[Entry], emit mapreduce.Emit[int, Entry]) error {
	place := 0
	for e := range entries {
		if place++; place > p.K {
			break
		}
		emit(place, e)
	}
	return nil
}

var topK = mapreduce.New("top", &Contenders{}, &Podium{}).
	Input(format.CSV[Entry]()).SortValues().Param("k", 10, "how many to keep")
