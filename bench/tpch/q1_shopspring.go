package main

import (
	"iter"
	"time"

	"github.com/shopspring/decimal"

	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/format"
)

type decimalItem struct {
	LReturnFlag, LLineStatus                   string
	LQuantity, LExtendedPrice, LDiscount, LTax decimal.Decimal
	LShipDate                                  time.Time
}

type sums [6]decimal.Decimal // quantity, price, discounted price, charge, discount and count

func (a sums) plus(b sums) sums {
	return sums{a[0].Add(b[0]), a[1].Add(b[1]), a[2].Add(b[2]), a[3].Add(b[3]), a[4].Add(b[4]), a[5].Add(b[5])}
}

var one = decimal.New(1, 0)

// q1Shopspring is query 1 on a decimal type, which allocates in each operation.
var q1Shopspring = mapreduce.New("q1-shopspring", mapreduce.FilterMap(func(l decimalItem) ([2]string, sums, bool) {
	net := l.LExtendedPrice.Mul(one.Sub(l.LDiscount))
	s := sums{l.LQuantity, l.LExtendedPrice, net, net.Mul(one.Add(l.LTax)), l.LDiscount, one}
	return [2]string{l.LReturnFlag, l.LLineStatus}, s, !l.LShipDate.After(cutoff)
}), mapreduce.ReduceFunc(func(key [2]string, all iter.Seq[sums], emit mapreduce.Emit[[2]string, [8]string]) error {
	var s sums
	for part := range all {
		s = s.plus(part)
	}
	emit(key, [8]string{s[0].StringFixed(2), s[1].StringFixed(2), s[2].StringFixed(4), s[3].StringFixed(6), s[5].String(),
		s[0].Div(s[5]).String(), s[1].Div(s[5]).String(), s[4].Div(s[5]).String()})
	return nil
})).Input(format.Parquet[decimalItem]()).Combine(sums.plus)
