package main

import (
	"context"
	"strconv"

	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/format"
)

// divider sends each event to one of two named outputs, and counts the events.
type divider struct {
	Cheap   mapreduce.Out[priced] `inject:"cheap"`
	Dear    mapreduce.Out[filed]  `inject:"dear"`
	Folders int                   `inject:"folders"`
}

type filed struct {
	Folder int
	ID     string
}

func (d *divider) Map(p priced, emit mapreduce.Emit[string, int]) error {
	if p.Amount < 50_000 {
		d.Cheap(p)
	} else {
		d.Dear(filed{p.Amount % d.Folders, p.ID})
	}
	emit("events", 1)
	return nil
}

var namedOutputs = mapreduce.Aggregate("named-outputs", &divider{}, mapreduce.Add).Input(format.CSV[priced]()).
	Param("folders", 4, "how many folders the dear events go to").
	Also(mapreduce.To("cheap", format.CSV[priced]()),
		mapreduce.To("dear", format.JSONLines[filed]()).By(func(f filed) string { return strconv.Itoa(f.Folder) }))

// taxer answers at once, so that only the cost of batching is timed.
type taxer struct{}

func (taxer) Lookup(_ context.Context, batch []payment) ([]int, error) {
	taxes := make([]int, len(batch))
	for i, p := range batch {
		taxes[i] = p.Amount / 5
	}
	return taxes, nil
}

func (taxer) Map(p payment, tax int, emit mapreduce.Emit[string, int]) error {
	emit(p.Kind, tax)
	return nil
}

var batches = summing("batches", format.CSV[payment](), mapreduce.Batch(100, 4, taxer{}))
