package main

import (
	"iter"
	"time"

	"github.com/shopspring/decimal"

	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/flow"
	"github.com/sluice/sluice/mapreduce/format"
)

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
	LExtendedPrice, LDiscount decimal.Decimal
	LShipDate                 time.Time
}

type ranked struct {
	Revenue int64 `sort:"desc"` // in ten-thousandths
	Date    time.Time
	Order   int64
}

func q3() *flow.Step[mapreduce.Pair[ranked, int64]] {
	f, day := flow.New("q3"), time.Date(1995, 3, 15, 0, 0, 0, 0, time.UTC)
	customers := mapreduce.From("customer", format.Parquet[customer3](), mapreduce.FilterMap(func(c customer3) (int64, bool, bool) {
		return c.CCustKey, true, c.CMktSegment == "BUILDING"
	}))
	orders := mapreduce.From("orders", format.Parquet[order3](), mapreduce.FilterMap(func(o order3) (int64, order3, bool) {
		return o.OCustKey, o, o.OOrderDate.Before(day)
	}))
	items := mapreduce.From("lineitem", format.Parquet[item3](), mapreduce.FilterMap(func(l item3) (int64, int64, bool) {
		return l.LOrderKey, l.LExtendedPrice.Sub(l.LExtendedPrice.Mul(l.LDiscount)).Shift(4).IntPart(), l.LShipDate.After(day)
	}))
	open := flow.Job(f, mapreduce.InnerJoin("open", mapreduce.ReduceFunc(
		func(_ int64, rows iter.Seq[mapreduce.Joined[bool, order3]], emit mapreduce.Emit[int64, order3]) error {
			for row := range rows {
				emit(row.Right.OOrderKey, *row.Right)
			}
			return nil
		}), customers, orders))
	revenue := flow.Job(f, mapreduce.InnerJoin("revenue", mapreduce.ReduceFunc(
		func(key int64, rows iter.Seq[mapreduce.Joined[order3, int64]], emit mapreduce.Emit[ranked, int64]) error {
			total, order := int64(0), order3{}
			for row := range rows {
				total, order = total+*row.Right, *row.Left
			}
			emit(ranked{total, order.OOrderDate, key}, order.OShipPriority)
			return nil
		}), flow.From(open, mapreduce.Identity[int64, order3]()), items))
	return flow.Job(f, mapreduce.Top("top", 10, mapreduce.Identity[ranked, int64]()), revenue)
}
