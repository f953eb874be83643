package main

import (
	"context"
	"iter"

	"github.com/sluice/sluice/di"
	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/format"
)

// Locator is all that the job knows of the service.
type Locator interface {
	Country(ctx context.Context, host string) (string, error)
}

func hostOf(h Hit, emit mapreduce.Emit[string, int]) error {
	emit(h.Host, 1)
	return nil
}

type Origin struct {
	Country string
	Hits    int
}

// Locate is a reducer, so that each host is looked up once.
type Locate struct {
	Context context.Context `inject:""`
	Locator Locator         `inject:""`
}

func (l *Locate) Reduce(host string, hits iter.Seq[int], emit mapreduce.Emit[string, Origin]) error {
	country, err := l.Locator.Country(l.Context, host)
	if err != nil {
		return err
	}
	emit(host, Origin{country, mapreduce.Sum(hits)})
	return nil
}

var lookup = mapreduce.New("lookup", mapreduce.MapFunc(hostOf), &Locate{}).
	Input(format.Lines(ParseHit)).
	Combine(mapreduce.Add).
	Param("service", mapreduce.Required[string]{}, "the URL that a host's name is appended to").
	Secret("token", "the service's bearer token").
	Setting("mapreduce.reduce.speculative", "false").
	WireReduce(func(c *di.Container) { di.Bind[Locator](c, &WebLocator{}) })
