package main

import (
	"context"
	"errors"

	"github.com/sluice/sluice/di"
	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/format"
)

// BulkLocator gives the country of each host, or "" for one that it does not know.
type BulkLocator interface {
	Countries(ctx context.Context, hosts []string) ([]string, error)
}

type Enrich struct {
	Locator BulkLocator `inject:""`
}

// Lookup runs for several batches at once.
func (e *Enrich) Lookup(ctx context.Context, hits []Hit) ([]string, error) {
	hosts := make([]string, len(hits))
	for i, h := range hits {
		hosts[i] = h.Host
	}
	return e.Locator.Countries(ctx, hosts)
}

// Map gets each hit with its answer, in order.
func (e *Enrich) Map(h Hit, country string, emit mapreduce.Emit[string, Hit]) error {
	if country == "" {
		return mapreduce.Bad(errors.New("unknown host"))
	}
	emit(country, h)
	return nil
}

var enrich = mapreduce.MapOnly("enrich", mapreduce.Batch(100, 4, &Enrich{})).
	Input(format.Lines(ParseHit)).
	Param("service", mapreduce.Required[string]{}, "the URL that takes a list of hosts").
	Secret("token", "the service's bearer token").
	Share(func(c *di.Container) { di.Bind[BulkLocator](c, &WebLocator{}) })
