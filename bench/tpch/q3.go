package main

import (
	"time"

	"github.com/sluice/sluice/di"
	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/flow"
	"github.com/sluice/sluice/mapreduce/format"
)

// Both joins are on the map side, since what is left of their smaller table fits in memory.

type customer3 struct {
	CCustKey    int64
	CMktSegment string
}

type order3 struct {
	OOrderKey, OCustKey, OShipPriority int64
	OOrderDate                         time.Time
}

type item3 struct {
	LOrderKey                 int64
	LExtendedPrice, LDiscount int64 `decimal:"15,2,unscaled"`
	LShipDate                 time.Time
}

type order struct {
	Date          time.Time `time:"2006-01-02"`
	Key, Priority int64
}

type ranked struct {
	Revenue int64 `sort:"desc" decimal:"18,4,unscaled"`
	order
}

var day = time.Date(1995, 3, 15, 0, 0, 0, 0, time.UTC)

type builders map[int64]bool

type customerFile struct {
	Customer mapreduce.File `inject:""`
}

func loadBuilders(from customerFile) (builders, error) {
	found := builders{}
	for c, err := range mapreduce.Records(from.Customer, format.Parquet[customer3]()) {
		if err != nil {
			return nil, err
		} else if c.CMktSegment == "BUILDING" {
			found[c.CCustKey] = true
		}
	}
	return found, nil
}

type placedByBuilders struct {
	Builders builders `inject:""`
}

func (m *placedByBuilders) Map(o order3, emit mapreduce.Emit[order, mapreduce.None]) error {
	if o.OOrderDate.Before(day) && m.Builders[o.OCustKey] {
		emit(order{o.OOrderDate, o.OOrderKey, o.OShipPriority}, mapreduce.None{})
	}
	return nil
}

type placedOrders map[int64]order

type placedFile struct {
	Placed mapreduce.File `inject:""`
}

func loadPlaced(from placedFile) (placedOrders, error) {
	found := placedOrders{}
	for p, err := range mapreduce.Records[mapreduce.Pair[order, mapreduce.None]](from.Placed, nil) {
		if err != nil {
			return nil, err
		}
		found[p.Key.Key] = p.Key
	}
	return found, nil
}

type unshipped struct {
	ByKey placedOrders `inject:""`

	// An order's items are usually neighbours, so the last look-up is kept.
	key   int64
	order order
	found bool
}

func (m *unshipped) Map(l item3, emit mapreduce.Emit[order, int64]) error {
	if !l.LShipDate.After(day) {
		return nil
	}
	if l.LOrderKey != m.key { // keys start at 1
		m.key = l.LOrderKey
		m.order, m.found = m.ByKey[m.key]
	}
	if m.found {
		emit(m.order, l.LExtendedPrice*(100-l.LDiscount))
	}
	return nil
}

func rank(p mapreduce.Pair[order, int64]) (ranked, mapreduce.None, bool) {
	return ranked{p.Value, p.Key}, mapreduce.None{}, true
}

func q3() *flow.Step[mapreduce.Pair[ranked, mapreduce.None]] {
	f := flow.New("q3").Param("orders", mapreduce.Required[string]{}, "the table of orders").Param("lineitem", mapreduce.Required[string]{}, "the table of items")
	placed := flow.Job(f, mapreduce.MapOnly("placed", &placedByBuilders{}).Input(format.Parquet[order3]()).
		File("customer", "the table of customers").Share(func(c *di.Container) { di.Provide(c, loadBuilders) })).Reads(f.Arg("orders"))
	revenue := flow.Job(f, mapreduce.Aggregate("revenue", &unshipped{}, mapreduce.Add).Input(format.Parquet[item3]()).
		File("placed", "the orders that count").Share(func(c *di.Container) { di.Provide(c, loadPlaced) })).Reads(f.Arg("lineitem")).File("placed", placed)
	return flow.Job(f, mapreduce.Top("top", 10, mapreduce.FilterMap(rank)).
		Output(format.TSV[mapreduce.Pair[ranked, mapreduce.None]](format.NoHeader())), revenue)
}
