package main

import (
	"iter"
	"time"

	"github.com/shopspring/decimal"

	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/format"
)

type item1 struct {
	LReturnFlag, LLineStatus                   string
	LQuantity, LExtendedPrice, LDiscount, LTax decimal.Decimal
	LShipDate                                  time.Time
}

type sums [6]decimal.Decimal // quantity, price, discounted price, charge, discount and count

func (a sums) plus(b sums) sums {
	return sums{a[0].Add(b[0]), a[1].Add(b[1]), a[2].Add(b[2]), a[3].Add(b[3]), a[4].Add(b[4]), a[5].Add(b[5])}
}

var one, cutoff = decimal.New(1, 0), time.Date(1998, 9, 2, 0, 0, 0, 0, time.UTC)

var q1 = mapreduce.New("q1", mapreduce.FilterMap(func(l item1) ([2]string, sums, bool) {
	net := l.LExtendedPrice.Mul(one.Sub(l.LDiscount))
	s := sums{l.LQuantity, l.LExtendedPrice, net, net.Mul(one.Add(l.LTax)), l.LDiscount, one}
	return [2]string{l.LReturnFlag, l.LLineStatus}, s, !l.LShipDate.After(cutoff)
}), mapreduce.ReduceFunc(func(key [2]string, all iter.Seq[sums], emit mapreduce.Emit[[2]string, [8]decimal.Decimal]) error {
	var s sums
	for part := range all {
		s = s.plus(part)
	}
	emit(key, [8]decimal.Decimal{s[0], s[1], s[2], s[3], s[0].DivRound(s[5], 6), s[1].DivRound(s[5], 6), s[4].DivRound(s[5], 6), s[5]})
	return nil
})).Input(format.Parquet[item1]()).Combine(sums.plus)
