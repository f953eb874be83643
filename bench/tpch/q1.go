package main

import (
	"iter"
	"time"

	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/format"
)

// item1 has its decimals in hundredths.
type item1 struct {
	LReturnFlag, LLineStatus                   string
	LQuantity, LExtendedPrice, LDiscount, LTax int64 `decimal:"15,2,unscaled"`
	LShipDate                                  time.Time
}

type status struct{ ReturnFlag, LineStatus string }

type totals struct {
	Quantity, Price int64 `decimal:"18,2,unscaled"`
	Net             int64 `decimal:"18,4,unscaled"`
	Charge          int64 `decimal:"18,6,unscaled"`
	Count           int64
	Discount        int64 `csv:"-"`
}

func (a totals) plus(b totals) totals {
	if a.Charge+b.Charge < 0 { // it is the largest sum, and no charge is negative
		panic("the charges are past the range of int64")
	}
	return totals{a.Quantity + b.Quantity, a.Price + b.Price, a.Net + b.Net, a.Charge + b.Charge, a.Count + b.Count, a.Discount + b.Discount}
}

type summary struct {
	totals
	MeanQuantity, MeanPrice, MeanDiscount float64
}

var cutoff = time.Date(1998, 9, 2, 0, 0, 0, 0, time.UTC)

type byStatus struct{}

func (*byStatus) Map(l item1, emit mapreduce.Emit[status, totals]) error {
	if !l.LShipDate.After(cutoff) {
		net := l.LExtendedPrice * (100 - l.LDiscount)
		emit(status{l.LReturnFlag, l.LLineStatus}, totals{l.LQuantity, l.LExtendedPrice, net, net * (100 + l.LTax), 1, l.LDiscount})
	}
	return nil
}

type summarize struct{}

func (summarize) Reduce(s status, parts iter.Seq[totals], emit mapreduce.Emit[status, summary]) error {
	var t totals
	for part := range parts {
		t = t.plus(part)
	}
	mean := func(hundredths int64) float64 { return float64(hundredths) / float64(100*t.Count) }
	emit(s, summary{t, mean(t.Quantity), mean(t.Price), mean(t.Discount)})
	return nil
}

var q1 = mapreduce.New("q1", &byStatus{}, summarize{}).Input(format.Parquet[item1]()).Combine(totals.plus).
	Output(format.TSV[mapreduce.Pair[status, summary]](format.NoHeader()))
