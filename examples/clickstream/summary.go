package main

import (
	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/format"
)

// Market is the key of the summary, and Totals are its other columns.
type (
	Market struct{ Country string }
	Totals struct{ Sessions, Events, Cents int64 }
)

func (a Totals) Plus(b Totals) Totals {
	return Totals{a.Sessions + b.Sessions, a.Events + b.Events, a.Cents + b.Cents}
}

func byMarket(p mapreduce.Pair[mapreduce.None, Session]) (Market, Totals, bool) {
	return Market{p.Value.Country}, Totals{1, int64(p.Value.Events), p.Value.Cents}, true
}

var summary = mapreduce.Aggregate("summary", mapreduce.FilterMap(byMarket), Totals.Plus).
	Output(format.Parquet[mapreduce.Pair[Market, Totals]]())
